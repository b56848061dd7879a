#!/usr/bin/env bats
# The stacks of waits where a switch cannot have one: without privileges, and in a storm.

load helpers

# check_naps LOCK_LIMIT FLAG...
check_naps() {
	require_nobody
	build_workload waiter -O1 "${@:2}"
	as_lone_user bash -c "ulimit -l $1 && flamerec record -q -- ./waiter nap" >measured
	flamerec collapse --off-cpu --no-inline >folded
	assert_weight '^waiter;_start;.*;main;long_sleep;.*sleep.*\[sleeping\]$' folded \
		"$(measured long_sleep)" 5
	assert_weight '^waiter;_start;.*;main;long_poll;' folded "$(measured long_poll)" 5
}

@test "an ordinary user gets a long sleep's stack, without frame pointers" {
	check_naps hard -fomit-frame-pointer
}

@test "an ordinary user gets a long sleep's stack, with frame pointers" {
	check_naps hard -fno-omit-frame-pointer
}

@test "the same under a small lock limit, without frame pointers" {
	check_naps 64 -fomit-frame-pointer
}

@test "the same under a small lock limit, with frame pointers" {
	check_naps 64 -fno-omit-frame-pointer
}

@test "a thread that cannot be read keeps its time, and the recording says why it has no stack" {
	require_nobody
	build_workload waiter -O1
	run --separate-stderr as_nobody flamerec record -q -- ./waiter hide
	assert_status 0
	assert_matches "${stderr:-}" 'could not be read'
	echo "$output" >measured
	flamerec collapse --off-cpu >folded
	assert_weight '^waiter;\[no stack\]' folded "$(measured long_sleep)" 5
}

@test "a storm is thinned fairly, long waits keep their stacks, and full capture returns" {
	require_kernel_perf
	require_tool taskset
	build_workload waiter -O1
	local cpu
	cpu=$(awk '/^Cpus_allowed_list/ { print $2 + 0 }' /proc/self/status)
	nice -n -10 flamerec record -q -- taskset -c "$cpu" ./waiter storm >measured 2>said
	if ! grep -q thinned said && (($(measured switch_rate) < 25000)); then
		skip "the machine is too busy to raise a storm"
	fi
	assert_matches "$(cat said)" 'thinned'
	flamerec collapse --off-cpu --no-inline >folded 2>said
	assert_matches "$(cat said)" 'thinned'

	assert_weight '^napper;' folded "$(measured napper)" 5
	grep '^napper;.*\[\(sleeping\|blocked\)\] ' folded >naps
	assert_share 'nap_through_storm;.*nanosleep' naps 90
	# Subsampling that fell into step with the two threads would miss a thread or a call site.
	grep ';odd_trip;' folded
	grep ';even_trip;' folded
	grep '^echo;.*;echo;' folded
	assert_weight ';short_sleeps;' folded "$(measured short_sleeps)" 10
}

@test "in a storm, wakers keep a subsample of their stacks" {
	require_kernel_perf
	require_tool taskset
	build_workload waiter -O1
	local cpu
	cpu=$(awk '/^Cpus_allowed_list/ { print $2 + 0 }' /proc/self/status)
	# With priority, the storm keeps its rate beside other tests.
	nice -n -10 flamerec record -q --wakers -- taskset -c "$cpu" ./waiter storm >measured 2>said
	(($(measured switch_rate) >= 25000)) || skip "the machine is too busy to keep up a storm"
	flamerec collapse --wakers --unit ns --no-inline --comm echo >folded 2>said
	assert_matches "$(cat said)" "the waker's stack is an estimate"
	grep ';--;.*;odd_trip;' folded
	grep ';--;.*;even_trip;' folded
	flamerec collapse --off-cpu --unit ns --comm echo >waits
	assert_equal "$(total_weight folded)" "$(total_weight waits)"

	flamerec report -o copy.frec
	flamerec collapse --wakers --unit ns --no-inline --comm echo copy.frec | diff folded -
}

check_wakers() {
	build_workload waiter -O1
	"$@" flamerec record -q --wakers -- ./waiter wake >measured
	# A thread that was preempted has no waker, and on a busy machine that can be a long wait.
	flamerec collapse --wakers --no-inline | grep '^sleeper;.*await_bytes' |
		grep -v '\[runnable\] [0-9]*$' >folded
	assert_share ';--;.*;ring_bell;wake;main;.*;waiter$' folded 95
}

@test "a wait is joined to the function that ended it" {
	require_kernel_perf
	check_wakers
}

@test "wakers are found inside a PID namespace" {
	require_kernel_perf
	unshare --pid --fork --mount-proc true || skip "needs PID namespaces"
	check_wakers unshare --pid --fork --mount-proc
}
