#!/usr/bin/env bats
# What collapse and report suggest, followed to its result.
# shellcheck disable=SC2154 # The loaded files set variables.

load helpers
load advice
load record

FROZEN=$ROOT/tests/data/format-1

# follow_next_steps PURPOSE REGEX...: the summary in `summary` suggests a command for each PURPOSE,
# whose output matches the REGEX after it.
follow_next_steps() {
	while (($#)); do
		cp summary said
		follow "^  (flamerec .*[^ ]) +# $1"
		assert_matches "$(<out)" "$2"
		shift 2
	done
}

@test "the summary's next steps can be pasted, whatever the file is called" {
	cp "$RECORDINGS/jobs-base.frec" "./-it's mine.frec"
	mkdir 'my symbols'
	flamerec report --debug-dir 'my symbols' "./-it's mine.frec" >summary
	follow_next_steps 'who calls' 'CALLED BY' 'flame graphs' '^$'
	assert_matches "$(<summary)" "--view callers --debug-dir 'my symbols'"
	grep -q '<html' flame.html

	flamerec report "$FROZEN/x86_64-wakers.frec" >summary
	follow_next_steps 'why the threads waited' '[Ww]ait' 'what was counted' 'page-faults|task-clock'
}

@test "the summary's next step for a lock names who held it" {
	require_kernel_perf
	build_workload timed_waits
	flamerec record -q -- ./timed_waits lock >measured
	flamerec report --comm worker --state sleeping >said
	follow '^  (flamerec record .*[^ ]) +# who holds' ./timed_waits lock
	assert_folded ';release_lock;.*;holder ' --wakers
}

# record_locking SCRIPT FLAG...: attaches to a shell, whose id takes the place of PID, and only then
# lets the locks be taken. The script must run its $0, which does that.
record_locking() {
	rm -f flamerec.frec ready
	local flags=("${@:2}")
	background sh -c "$1" ': >ready; read -r line <gate; exec ./timed_waits lock >measured'
	local service=$!
	wait_until test -e ready
	start_recorder "${flags[@]/#PID/$service}"
	echo >gate
	await_recorder 0
}

# follow_attached SCRIPT FLAG...
follow_attached() {
	require_kernel_perf
	build_workload timed_waits
	mkfifo gate
	record_locking "$@"
	flamerec report --comm worker --state sleeping >said
	local flags
	read -ra flags <<<"$(advised '^  flamerec record (.* PID) +# who holds')"
	assert_equal "${flags[*]}" "--wakers ${*:2}"
	record_locking "$1" "${flags[@]}"
	assert_folded ';release_lock;.*;holder ' --wakers
}

@test "so does that for a service that was attached to" {
	# shellcheck disable=SC2016 # The service's shell expands it.
	follow_attached 'eval "$0"' -p PID
}

@test "and for a service whose locks are in a worker that it had forked" {
	# shellcheck disable=SC2016 # The service's shell expands it.
	follow_attached 'sh -c "$0"; :' --tree -p PID
}

@test "each warning appears once, wherever the two streams meet" {
	require_tool script
	local recording=$FROZEN/x86_64-lossy.frec how
	for how in '' '| cat' '>saved' '2>&1 | cat' '--view top'; do
		COLUMNS=200 script -qec "flamerec report '$recording' $how" /dev/null </dev/null >screen
		assert_equal "$(grep -ci 'warning: .* were lost' screen)" \
			"$(flamerec collapse "$recording" 2>&1 | grep -c 'warning: .* were lost')"
	done
	assert_at_least "$(grep -c 'Warning: .* were lost' saved)" 1
}

@test "weights of unknown meaning have no margin of error, and uneven periods a wider one" {
	require_tool jq
	echo 'app;main;nap 900000' >stacks
	assert_equal "$(flamerec report --format json stacks | jq -c '.quality | [.samples, .margin_percent]')" \
		'[null,null]'
	refute_matches "$(flamerec report stacks | sed -n '/How far/,$p')" 'sample'

	local i
	for i in {1000..1399}; do
		printf 'app 7 1.%s: %s cycles:\n\t10 f%s (/app)\n\n' "$i" $((i < 1004 ? 1000000 : 1)) $((i < 1004))
	done >text
	hear flamerec report --format json text
	assert_within "$(jq .quality.margin_percent out)" 49 1
	assert_said 'the 400 samples vary so much that they are worth only 4,'
}

@test "an empty result leads to the recording that fills it" {
	require_perf
	hear flamerec collapse 'a b.frec'
	follow 'with: (.*)' "${MOMENT[@]}"
	assert_folded '^sh;' 'a b.frec'
	local input
	echo 'some words' >words
	: >empty
	for input in flamerec.frec words empty; do
		rm -f flamerec.frec
		hear flamerec collapse "$input"
		follow 'with: (.*)' "${MOMENT[@]}"
		assert_folded '^sh;'
	done

	hear flamerec collapse --event page-faults
	follow 'with: (.* CMD)' "${MOMENT[@]}"
	assert_folded '^sh;' --event page-faults
	flamerec record -q -e page-faults -c 1000000 -- true
	hear flamerec collapse --event page-faults
	follow 'every one with: (.*)' true
	assert_folded '^true;' --event page-faults

	flamerec record -q --no-samples -- sleep 0.01
	hear flamerec collapse
	follow 'record samples with: (.*)' "${MOMENT[@]}"
	assert_folded '^sh;'
	hear flamerec report --view counters
	follow 'with: (.*)' true
	succeed flamerec report --view counters
	assert_matches "$(<out)" page-faults

	flamerec record -q -o counted.frec --no-samples --no-sched --count page-faults -- true
	hear flamerec collapse counted.frec
	rm flamerec.frec
	follow 'see them with: (.*)'
	assert_matches "$(<out)" page-faults
	hear flamerec collapse --off-cpu counted.frec
	follow 'without --no-sched: (.*)' sleep 0.05
	assert_folded '^sleep;' --off-cpu
	echo 'app;main 1' >stacks
	hear flamerec collapse --off-cpu stacks
	follow 'record that with: (.* CMD), or' sleep 0.05
	assert_folded '^sleep;' --off-cpu
}

@test "no samples, or too few, lead to more" {
	require_perf
	flamerec record -q -F 1 -- sleep 0.01
	hear flamerec collapse
	follow_flags 'hardly ran.* where it waited with ([^,]*)' flamerec-collapse
	assert_matches "$(<out)" '^sleep;'

	build_workload deep_buffers
	flamerec record -q -F 1 -- ./deep_buffers >measured
	hear flamerec collapse
	follow 'too briefly to be sampled; sample faster with: (.*)' ./deep_buffers
	assert_folded ';bottom'
	refute_said rough

	flamerec record -q -F 500 -- ./deep_buffers >measured
	hear flamerec collapse
	assert_said 'shares are rough; record for longer, or with a higher -F'
	flamerec record -q -F 500 -- sh -c 'for i in 1 2 3 4; do ./deep_buffers; done' >measured
	assert_folded ';bottom'
	refute_said rough
}

@test "threads that run too briefly to be sampled are covered at a higher rate" {
	require_kernel_perf
	# The shell's own loop makes sure of some samples.
	local brief=(sh -c "${MOMENT[2]}; for i in \$(seq 200); do /bin/true; done")
	flamerec record -q -F 249 --call-graph none -- "${brief[@]}"
	hear flamerec collapse
	assert_said 'samples cover only .*; record with a higher -F'
	flamerec record -q -F 20000 --call-graph none -- "${brief[@]}"
	assert_folded '^true;'
	refute_said 'samples cover only'
}

@test "sleep that was really queueing leads to the view that tells them apart" {
	use_recording ledger
	hear flamerec collapse --off-cpu
	follow 'waiting for a CPU.*; see: (.*)'
	assert_matches "$(<out)" '[Qq]ueued'
}

@test "missing wakers and unwatched CPUs lead to a recording that has them" {
	require_kernel_perf
	local woken=(sh -c '{ sleep 0.1; echo; } | cat')
	flamerec record -q -- "${woken[@]}" >out
	hear flamerec collapse --wakers
	cp said first
	follow_flags 'use (--off-cpu),' flamerec-collapse
	cp first said
	follow 'as root, with: (.*)' "${woken[@]}"
	assert_folded ';--;' --wakers
	flamerec report --view sched flamerec.frec.old | tr -s ' \n' ' ' >said
	assert_said 'To see wake-ups, record with --wakers'
	refute_matches "$(flamerec report --view sched | tr -s ' \n' ' ')" 'To see wake-ups'

	require_tool taskset
	local cpu
	cpu=$(awk '/^Cpus_allowed_list/ { print $2 + 0 }' /proc/self/status)
	taskset -c $((cpu + 1)) true || skip "needs two CPUs"
	local moving=(taskset -c "$cpu" sh -c "taskset -cp $((cpu + 1)) \$\$; ${MOMENT[2]}; sleep 0.05; :")
	local waits=(--off-cpu --state sleeping --comm sh --min-wait 40ms)
	flamerec record -q -C "$cpu" -- "${moving[@]}" >out
	hear flamerec collapse "${waits[@]}"
	follow 'record again without it: (.*)' "${moving[@]}"
	assert_folded '^sh;.*wait' "${waits[@]}"
}

@test "a filter that leaves nothing leads to what there is" {
	cp "$RECORDINGS/ledger.frec" 'my run.frec'
	hear flamerec collapse --time 1h, 'my run.frec'
	follow_flags 'as in: (.*)' flamerec-collapse 'my run.frec'
	flamerec collapse 'my run.frec' | diff out -
	hear flamerec collapse --comm nobody 'my run.frec'
	follow 'what there is with: (.*)'
	assert_matches "$(<out)" ' teller$'
	hear flamerec collapse --grep nothing 'my run.frec'
	follow 'what there is with: (.*)'
	assert_matches "$(<out)" ' main$'
	hear flamerec report --function nothing 'my run.frec'
	follow_flags '; (--view top) lists' flamerec-report 'my run.frec'
	assert_matches "$(<out)" ' main$'

	flamerec report --view top --limit 2 'my run.frec' >said
	follow_flags '(--limit 0) shows all' flamerec-report --view top 'my run.frec'
	refute_matches "$(<out)" 'more;'
	flamerec report --view callers 'my run.frec' >said
	follow_flags '(--function) NAME picks' flamerec-report main 'my run.frec'
	assert_matches "$(<out)" '^main in '

	hear flamerec report --view counters --time 1h, "$FROZEN/x86_64-wakers.frec"
	assert_said 'widen --time'
	succeed flamerec report --view counters --time 0, "$FROZEN/x86_64-wakers.frec"
}

@test "a wrong call leads to a right one" {
	use_recording ledger
	local program
	for program in collapse report record; do
		hear flamerec $program --nonsense
		follow "^Try '(.*)'"
		assert_matches "$(<out)" "^Usage: flamerec $program"
	done
	hear flamerec collapse --time soon,
	succeed flamerec collapse --time "$(advised 'write it like ([^,]*),'),"
	hear flamerec collapse --cpu first
	succeed flamerec collapse --cpu "$(advised 'write it like (.*)')"
	hear flamerec report -o a.svg --minwidth thin
	succeed flamerec report -o a.svg --minwidth "$(advised 'write it like .* or (.*)')"
	hear flamerec collapse --on-cpu --min-wait 1ms
	follow_flags 'use (--off-cpu) or --wall' flamerec-collapse --min-wait 1ms
	succeed flamerec collapse --wall --min-wait 1ms
	hear flamerec collapse --off-cpu --unit samples
	succeed flamerec collapse --off-cpu --unit "$(advised 'its --unit is ([a-z]*),')"
	hear flamerec collapse --fail-above 5%
	follow_flags 'needs (--diff) BASE' flamerec-collapse flamerec.frec --fail-above 5%
	hear flamerec report --view diff
	follow_flags 'needs (--diff) BASE' flamerec-report flamerec.frec --view diff

	hear flamerec report -o result.csv
	follow_flags 'give (--format)' flamerec-report json -o result.csv
	grep -q '"view"' result.csv
	hear flamerec report --width 500 -o flame.html
	follow_flags 'use (-o flame.svg)' flamerec-report --width 500
	grep -q 'width="500"' flame.svg
	hear flamerec report --redact
	follow_flags 'write one with (-o [^,]*)' flamerec-report --redact
	succeed flamerec report bug.frec
	hear flamerec report --off-cpu -o copy.frec
	follow_flags '; (--state), --time' flamerec-report sleeping -o copy.frec
	hear flamerec report --focus main -o copy.frec
	assert_said 'give it when you read the copy'
	assert_folded '^ledger;main' --focus '^main$' bug.frec
	hear flamerec report --view top --function main
	follow_flags '; (--grep) filters' flamerec-report main --view top
	hear flamerec report --metric-prefix my_ --format json
	follow_flags 'are for (--format .*)' flamerec-report --metric-prefix my_ "$FROZEN/x86_64-wakers.frec"
	assert_matches "$(<out)" '^my_'
	hear flamerec report --follow --format prometheus "$FROZEN/x86_64-wakers.frec"
	follow_flags 'add (-o .*)' flamerec-report --follow "$FROZEN/x86_64-wakers.frec"
	[[ -s FILE.prom ]]
	hear flamerec collapse -o flamerec.frec
	assert_said 'give -o another name'
	succeed flamerec collapse -o other
}

@test "what is not for a terminal is written where the message says" {
	require_tool script
	use_recording jobs-base
	local format
	for format in frec pprof; do
		script -qec "flamerec report --format $format" /dev/null </dev/null | tr -d '\r' >said
		follow_flags 'add (-o .*)' flamerec-report --format $format
	done
	[[ -s copy.frec && -s profile.pb.gz ]]
	script -qec 'flamerec collapse -' /dev/null </dev/null >said || true
	assert_said 'terminal; name a recording, or pipe one in'
	assert_folded ';main;' - <copy.frec
}

@test "an input that cannot give what was asked leads to what it can" {
	echo 'app;main 3' >stacks
	hear flamerec collapse --unit ms stacks
	follow_flags 'use (--unit .*)' flamerec-collapse stacks
	assert_equal "$(<out)" 'app;main 3'
	hear flamerec report --format trace stacks
	follow_flags 'try (-o .*)' flamerec-report stacks
	grep -q main flame.svg

	printf 'app 7 1.0: 10 %s:\n\t10 %s (/app)\n\n' cycles f page-faults g >both
	hear flamerec collapse both
	assert_folded '^app;g 10$' "$(advised 'use (--event)')" "$(advised 'samples of ([^,]*),')" both
	printf 'app 7 1.0: 10 cpu-clock:\n\t10 h (/app)\n\n' >clock
	hear flamerec collapse both clock
	follow_flags 'choose an event with (--event)' flamerec-collapse cpu-clock both clock
	assert_equal "$(<out)" 'app;h 10'
	hear flamerec collapse --unit ms clock
	follow_flags 'use (--unit .*)' flamerec-collapse clock
	assert_equal "$(<out)" 'app;h 10'

	printf 'app 7 [0] 1.0: PERF_RECORD_SWITCH IN\napp 7 [0] 1.1: 10 cpu-clock:\n\t10 f (/app)\n\n' >busy
	hear flamerec collapse --off-cpu busy
	assert_said 'see where they ran with --on-cpu or --wall'
	assert_folded '^app;f ' --on-cpu busy
	assert_folded '^app;f ' --wall busy

	head -c 9000 "$FROZEN/x86_64-wakers.frec" >cut.frec
	cat "$RECORDINGS/jobs-base.frec" cut.frec >joined.frec
	hear flamerec collapse --strict joined.frec
	assert_said 'leave out --strict to get what survives'
	assert_folded ';main;' joined.frec
	printf '%s\n' 'app;main 3' 'a stray line' >stray
	hear flamerec collapse --strict stray
	assert_said 'leave out --strict to see which'
	assert_folded '^app;main 3$' stray
	assert_said 'a stray line'

	require_tool zstd
	zstd -q --long=28 <stacks >wide.zst
	hear flamerec collapse wide.zst
	follow 'unpack it first: (.*)' wide.zst
	assert_folded '^app;main 3$' wide
}

@test "recordings whose units differ can be compared once they have the same event" {
	require_perf
	flamerec record -q -o clock.frec -- "${MOMENT[@]}"
	flamerec record -q -o faults.frec -e page-faults -c 1 -- "${MOMENT[@]}"
	hear flamerec collapse --diff clock.frec faults.frec
	assert_said 'record both with the same -e'
	flamerec record -q -o clock.frec -e page-faults -c 1 -- "${MOMENT[@]}"
	assert_folded '^sh;.* [0-9]+ [0-9]+$' --diff clock.frec faults.frec
}

@test "counters that were not kept by CPU lead to a recording that keeps them so" {
	require_perf
	require_tool taskset
	local cpu
	cpu=$(awk '/^Cpus_allowed_list/ { print $2 + 0 }' /proc/self/status)
	flamerec record -q --count task-clock -- true
	hear flamerec report --view counters --cpu "$cpu"
	follow_flags 'recorded with -a, -G or (-C)' flamerec-record "$cpu" --count task-clock -- \
		taskset -c "$cpu" true
	succeed flamerec report --view counters --cpu "$cpu"
	assert_matches "$(<out)" task-clock

	hear flamerec report --follow -o live.prom --cpu "$cpu"
	assert_said 'narrow the recording with -p, -G or -C'
	succeed flamerec report --follow -o live.prom
	grep -q "cpu=\"$cpu\"" live.prom
}

@test "inputs that cannot be read together can be read as the message says" {
	mkdir folder
	flamerec report "$RECORDINGS/jobs-base.frec" -o folder/a.pb.gz
	flamerec report "$RECORDINGS/jobs-slower.frec" -o folder/b.pb.gz
	hear flamerec collapse folder
	assert_said 'name the files in it'
	hear flamerec collapse <(cat folder/*)
	assert_said 'give joined profiles as separate files'
	assert_folded ';main;' folder/*
}

@test "waits with no known running time lead to the waits alone" {
	printf 'app 7 1.0: 5000000 %s:\n\t10 %s (/app)\n\n' page-faults touch offcpu-time nap >text
	hear flamerec collapse --wall text
	follow_flags 'how long its threads ran; see their waits with (.*)' flamerec-collapse text
	assert_equal "$(<out)" 'app;nap;[blocked] 5000'
}
