# shellcheck shell=dash
# guests: arm64
# Hardware counters, on an emulated PMU where an instruction takes one cycle.

on_host() {
	build_workload counted
	cp "$ROOT/tests/support/metrics.sh" .
}

# record_loop N FLAG...: 2N instructions. Any counters go to ./metrics.
record_loop() {
	# shellcheck source=tests/support/metrics.sh
	. ./metrics.sh
	local n="$1"
	shift
	flamerec record -q --no-sched "$@" -- ./counted loop "$n"
	case $* in *--count*) flamerec report --format prometheus >metrics ;; esac
}

# repeat COUNT WORD: a list.
repeat() {
	yes "$2" | head -n "$1" | tr '\n' , | sed 's/,$//'
}

test_counts_a_known_loop() {
	record_loop 100000000 --no-samples --count '{cycles,instructions},instructions:u,r8:u,inst_retired:u' -I 50
	flamerec report --view counters
	assert_within "$(metric flamerec_instructions_user_total metrics)" 200000000 1
	assert_within "$(metric flamerec_r8_user_total metrics)" 200000000 1
	assert_within "$(metric flamerec_inst_retired_user_total metrics)" 200000000 1
	assert_within "$(metric flamerec_cpi metrics)" 1 1
	assert_matches "$(flamerec report --view counters)" '(0\.99.|1\.00.) +cpi'
}

test_scales_twelve_multiplexed_events() {
	record_loop 300000000 --no-samples --count "$(repeat 12 instructions:u)"
	flamerec report --view counters
	for copy in '' _2 _3 _4 _5 _6 _7 _8 _9 _10 _11 _12; do
		assert_within "$(metric "flamerec_instructions_user${copy}_total" metrics)" 600000000 2
		assert_at_most "$(metric "flamerec_scaling_ratio.event=\"instructions_user$copy\"." metrics)" 0.7
	done
}

test_an_oversized_group_never_ran() {
	for size in 7 8 12; do
		record_loop 1000000 --no-samples --count "{$(repeat "$size" instructions)},page-faults"
		assert_equal "$(flamerec report --view counters | grep -c 'never ran .* instructions')" "$size"
		refute_matches "$(cat metrics)" '^flamerec_instructions'
		assert_at_least "$(metric flamerec_page_faults_total metrics)" 10
	done
}

test_default_takes_what_the_pmu_has() {
	record_loop 1000000 --no-samples --count default,branch-misses
	assert_at_least "$(metric flamerec_cpucycles_total metrics)" 2000000
	assert_equal "$(grep not_supported metrics)" \
		'flamerec_event_available{event="branch_misses",status="not_supported"} 0'
	flamerec record --list-events >listed
	assert_matches "$(cat listed)" '^cycles +hardware'
	assert_matches "$(cat listed)" '^armv8_.*/inst_retired/ +pmu'
	refute_matches "$(cat listed)" '^branch-misses'
}

test_samples_cycles() {
	record_loop 100000000 -e cycles
	flamerec collapse --event cycles >folded
	assert_weight ';main;count_down' folded 200000000 5
}

# assert_loop_cpi: the top function is the loop, at about one cycle an instruction.
assert_loop_cpi() {
	flamerec report --view top --limit 5 | tee top
	assert_within "$(awk '$NF == "count_down" { print $(NF - 2) }' top)" 1 3
}

test_gives_cpi_by_function_from_a_tasks_samples() {
	record_loop 100000000 -e '{cycles,instructions}' -c 1000000
	assert_loop_cpi
}

test_gives_cpi_by_function_from_group_reads() {
	record_loop 100000000 -e '{cycles,instructions}' -a
	assert_matches "$(flamerec report --view events --limit 1)" 'instructions +read with samples'
	assert_loop_cpi
}

test_an_ordinary_user_counts_user_mode() {
	set_sysctl kernel.perf_event_paranoid 2
	as_nobody flamerec record -q --no-samples --count '{cycles,instructions}' -- ./counted loop 1000000
	assert_matches "$(flamerec report --view counters)" ' cpi .*user mode only'
}
