#!/usr/bin/env bats
# Folded weights against what a workload measured about itself.

load helpers

# record_mode MODE [FLAG...]
record_mode() {
	build_workload timed_waits
	flamerec record -q "${@:2}" -- ./timed_waits "$1" >measured
}

@test "spinning, sleeping and lock waits are each within 5%, and --wall within 2% of a life" {
	require_kernel_perf
	record_mode lock
	flamerec collapse --unit us >on
	flamerec collapse --off-cpu >off
	flamerec collapse --wall >wall
	assert_weight '^worker;.*;spin(;|$)' on "$(measured spin)" 5 "$(measured stolen)"
	assert_weight '^worker;.*;nap;' off "$(measured nap)" 5
	assert_weight '^worker;.*;take_lock;' off "$(measured lock)" 5
	assert_weight '^worker;' wall "$(measured life)" 2 "$(measured unborn)"
	refute_matches "$(cat off)" 'perf_trace_|__traceiter_'
	refute_matches "$(cat off)" '[^]] [0-9]+$'
}

@test "a lock wait is joined to the function that unlocked it" {
	require_kernel_perf
	record_mode lock --wakers
	flamerec collapse --wakers >all
	flamerec collapse --wakers --grep '^take_lock$' >lock
	assert_share ';take_lock;.*;--;.*;release_lock;.*;holder$' lock 95
	assert_weight ';nap;.*;--;\[unknown waker\]$' all "$(measured nap)" 5
	assert_equal "$(total_weight all)" "$(flamerec collapse --off-cpu | total_weight)"
}

@test "two spinners on one CPU are runnable for as long as the kernel says" {
	require_perf
	[[ -r /proc/thread-self/schedstat ]] || skip "needs /proc/PID/schedstat"
	record_mode contend
	flamerec collapse --wall >wall
	local name unborn
	for name in first second; do
		unborn=$(measured "${name}_unborn")
		assert_weight "^$name;.*\[runnable\]$" wall "$(measured "${name}_queued")" 5 "$unborn"
		assert_weight "^$name;" wall "$(measured "${name}_life")" 2 "$unborn"
		# Half on a quiet machine, and more on a busy one.
		assert_at_least "$(calculate "$(weight "^$name;.*\[runnable\]$" wall) / $(measured "${name}_life")")" 0.4
	done
}

@test "--no-idle leaves out a pool, and --wall suggests it" {
	require_perf
	record_mode pool
	run --separate-stderr flamerec collapse --wall
	assert_matches "$output" '^idler;'
	# shellcheck disable=SC2154 # `run` sets it.
	assert_matches "$stderr" '[0-9]+ idle threads .* --no-idle'
	run --separate-stderr flamerec collapse --wall --no-idle
	assert_matches "$output" ';spin'
	refute_matches "$output" '^idler;'
}

@test "kernel time that an ordinary user cannot sample is shown as such" {
	require_nobody
	(($(cat /proc/sys/kernel/perf_event_paranoid) >= 2)) || skip "needs perf_event_paranoid=2"
	build_workload timed_waits
	# Being preempted costs the spin time in the kernel, which would not show under its name.
	renice -n -20 -p "$BASHPID" >/dev/null || true
	as_nobody flamerec record -q -- ./timed_waits syscalls >measured
	flamerec collapse --wall >wall
	assert_weight ';\[unsampled kernel\]$' wall "$(measured kernel)" 15 "$(measured stolen)"
	assert_weight ';spin$' wall "$(measured spin)" 10 "$(measured stolen)"
	require_tool jq
	flamerec collapse >samples
	assert_equal "$(flamerec report --view top --format json | jq .weight.estimated)" \
		"$(weight ';\[(unsampled kernel|no stack)\]$' samples)"
	assert_matches "$(flamerec report --view top)" 'of which [0-9]+ estimated '
}

@test "time on a CPU that was not recorded is not a wait" {
	require_perf
	require_tool taskset
	local cpus
	mapfile -t cpus < <(taskset -cp $$ | sed 's/.*: //' | tr , '\n' | sed 's/-.*//')
	taskset -c "$((cpus[0] + 1))" true || skip "needs two CPUs"
	build_workload timed_waits
	flamerec record -q -C "${cpus[0]}" -- taskset -c "${cpus[0]}" \
		taskset -c "$((cpus[0] + 1))" ./timed_waits syscalls >measured
	run --separate-stderr flamerec collapse --off-cpu
	assert_at_most "$(total_weight <<<"$output")" "$(calculate "$(measured spin) / 2 + $(measured unborn)")"
}
