#!/usr/bin/env bats
# The warning about the recording's own cost, and its advice followed to a lower cost. The advice to
# use a cgroup is followed in tests/guest/advice.sh.

load helpers
load advice

setup() {
	common_setup
	require_kernel_perf
}

# cost_of REGEX ARGUMENT...: records, leaves the warnings in `said`, and prints the microseconds of
# running in the matching stacks.
cost_of() {
	succeed flamerec record -q "${@:2}" && succeed flamerec collapse --no-inline --unit us &&
		weight "$1" out
}

# assert_lower COST EARLIER_COST
assert_lower() {
	assert_at_most "$1" "$(calculate "0.8 * $2")"
}

@test "fewer events are copied into new threads with --no-sched" {
	build_workload brief_tasks
	set -- -F 10000 -- ./brief_tasks threads 1500
	before=$(cost_of ';perf_event_init_task' --wakers "$@")
	assert_said "is the recording's own cost, chiefly copying its events into new threads"
	flag=$(advised 'copy fewer with ([^ ]*) in place of --wakers')
	assert_lower "$(cost_of ';perf_event_init_task' "$flag" "$@")" "$before"
}

@test "a storm spends less in its switches with --no-sched" {
	require_tool taskset
	build_workload brief_tasks
	cpu=$(awk '/^Cpus_allowed_list/ { print $2 + 0 }' /proc/self/status)
	set -- -F 4000 -- taskset -c "$cpu" ./brief_tasks exchanges 30000
	before=$(cost_of ';finish_task_switch' "$@")
	flag=$(advised 'is in context switches.* record with (.*)')
	assert_lower "$(cost_of ';finish_task_switch' "$flag" "$@")" "$before"
}

@test "frequent events cost less with a smaller copy of the stack, and nothing when left out" {
	flamerec record -q --no-sched -e syscalls:sys_enter_read -- true ||
		skip "needs the tracepoints of system calls"
	# The environment is at the top of the stack, so this makes every copy a full one.
	FILLER=$(printf '%070000d' 0)
	export FILLER
	set -- --no-sched -- dd if=/dev/zero of=/dev/null bs=1 count=5000
	events=(-e 'cpu-clock,syscalls:sys_enter_read')
	before=$(cost_of ';perf_syscall_enter' "${events[@]}" "$@")
	smaller=$(advised 'own cost.* with --call-graph (dwarf,[0-9]+)')
	none=$(advised 'own cost.* with --call-graph (fp)')
	for mode in "$smaller" "$none"; do
		assert_lower "$(cost_of ';perf_syscall_enter' "${events[@]}" --call-graph "$mode" "$@")" "$before"
	done
	assert_equal "$(cost_of ';perf_syscall_enter' "$@")" 0
	refute_said 'own cost'
}

@test "an ordinary program gets no such warning" {
	cost_of . -- "${MOMENT[@]}"
	refute_said 'own cost|context switches'
}
