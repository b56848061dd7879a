#!/usr/bin/env bats
# The critical path of programs that know their own.

load helpers
load advice

# The chain is first, sleep, second. `heavy` runs beside it until `second` has begun, which is for
# longer than any step of the chain.
write_makefile() {
	require_tool make
	build_workload build_step
	cat >Makefile <<-'END'
		all: second heavy
		first: ; @./build_step first 200
		nap: first ; @sleep 0.3
		second: nap ; @: >begun; exec ./build_step second 100 heavy.pid
		heavy: ; @echo $$$$ >heavy.pid; exec ./build_step heavy - begun
	END
}

# assert_between ACTUAL LEAST MOST: within 5% of that range.
assert_between() {
	assert_at_least "$1" "$(calculate "$2 * 0.95")"
	assert_at_most "$1" "$(calculate "$3 * 1.05")"
}

# The weights in `folded` add up to the life of the command's first thread, as its switches measure
# it. The recording is longer by the time that the recorder takes to start it and to see it exit.
assert_covers_run() {
	local life
	life=$(flamerec report --view threads --format json | jq '.threads | min_by(.start_ns).life_ns / 1000')
	assert_weight . folded "$life" 0 1
	assert_at_least "$(total_weight folded)" "$1"
}

assert_known_chain() {
	flamerec collapse --critical-path --no-inline >folded
	flamerec report --view path --no-inline -o path.json
	assert_covers_run $(($(measured second_end) - $(measured first_start)))
	local step
	for step in first second; do
		assert_between "$(weight "^$step;" folded)" "$(measured "${step}_least")" "$(measured "${step}_most")"
	done
	assert_between "$(weight '^sleep;.*nanosleep' folded)" 300000 \
		$(($(measured second_start) - $(measured first_end)))
	assert_at_most "$(share '^heavy;' folded)" 2

	assert_equal "$(jq -c '[.steps[] | select(.thread.comm | IN("first", "second")) // select(.ended_by == "timer") | .thread.comm]
		| reduce .[] as $comm ([]; if .[-1] == $comm then . else . + [$comm] end)' path.json)" '["first","sleep","second"]'
	assert_equal "$(jq '[.steps[].duration_ns] | add' path.json)" "$(jq .duration_ns path.json)"
}

@test "a Makefile's longest chain is its path, and the report names its commands" {
	require_kernel_perf
	write_makefile
	flamerec record -q -- env -u MAKEFLAGS make -j2 >measured
	assert_known_chain

	flamerec report --view path --no-inline >told
	cp told said
	follow '^  (flamerec .*[^ ]) +# the path as a flame graph'
	grep -q nanosleep path.svg
	cp told said
	follow '^  (flamerec .*[^ ]) +# each step' sh -c 'sleep 0.11; sleep 0.12'
	assert_matches "$(flamerec report --view path --no-inline | paste -s)" \
		'sleep 0\.11, wait \(timer\).*sleep 0\.12, wait \(timer\)'
}

@test "the same for an ordinary user, with no flags" {
	require_nobody
	write_makefile
	as_nobody flamerec record -q -- env -u MAKEFLAGS make -j2 >measured
	assert_known_chain
}

@test "work is followed through a queue, a lock and a pipe, and halving it helps as predicted" {
	require_kernel_perf
	build_workload relay
	flamerec record -q -- ./relay >measured
	hear flamerec collapse --critical-path --no-inline
	assert_said '[0-9]% of the critical path .* is unexplained'
	follow_flags 'record as root with (--wakers)$' flamerec-record -q -- ./relay
	mv out measured

	succeed flamerec collapse --critical-path --no-inline
	mv out folded
	flamerec report --view top --critical-path --no-inline -o top.json
	assert_covers_run "$(measured run)"
	local stage
	for stage in prepare convert check store; do
		assert_weight ";$stage(;|\$)" folded "$(measured "$stage")" 5
	done
	assert_at_most "$(share ';bystand(;|$)' folded)" 2

	local first run late
	first=$(jq -r '[.functions[] | select(.name | IN("bystand", "prepare", "convert", "check", "store"))] | max_by(.total).name' top.json)
	assert_equal "$first" prepare
	assert_at_least "$(measured bystand)" "$(measured "$first")"
	run=$(measured run) late=$(measured late)
	./relay "$first" >measured
	assert_within "$(measured run)" $((run - $(weight ";$first(;|\$)" folded) / 2)) 2 $((late + $(measured late)))
	./relay bystand >measured
	assert_within "$(measured run)" "$run" 2 $((late + $(measured late)))
}

@test "with --wakers, a parent's wait has its child's exit as the waker" {
	require_kernel_perf
	flamerec record -q --wakers -- sh -c 'sleep 0.2; true'
	flamerec collapse --wakers --no-inline | grep '^sh;.*wait4.*\[sleeping\]' >folded
	assert_share ';--;\[exit\??\];sleep$' folded 99
	assert_matches "$(flamerec report --view sched --no-inline)" 'woken by sleep in \[exit'

	flamerec report --no-inline -o out.trace.json
	assert_equal "$(jq -rf "$BATS_TEST_DIRNAME/exports/trace_rules.jq" out.trace.json)" ''
	assert_at_least "$(jq '[.traceEvents[] | select(.cat == "critical_path" and .name == "sleep").dur] | add' out.trace.json)" 200000
}

@test "the path of a program that goes on says where it ends, and how to choose" {
	use_recording ledger
	hear flamerec collapse --critical-path=1 --no-inline
	follow 'see its threads with: (.*)'
	local tid
	tid=$(awk '$NF == "auditor" { print $2; exit }' out)
	assert_folded '^auditor;' --critical-path="$tid" --no-inline

	cp "$ROOT/tests/data/format-1-additions/wakers-subsampled.frec" flamerec.frec
	hear flamerec collapse --critical-path --no-inline
	mv out chosen
	follow_flags 'the same as (--critical-path=[0-9]+)' flamerec-collapse --no-inline
	assert_equal "$(<out)" "$(<chosen)"
}
