#!/usr/bin/env bats
# The warning about the recording's own cost, and its advice followed to a lower cost. The advice to
# use a cgroup is followed in tests/guest/advice.sh.

load helpers
load advice

setup() {
	common_setup
	require_kernel_perf
	require_tool taskset
	cpu=$(awk '/^Cpus_allowed_list/ { print $2 + 0 }' /proc/self/status)
}

# cost_of REGEX ARGUMENT...: records, leaves the warnings in `said`, and prints the microseconds of
# running in the matching stacks.
cost_of() {
	succeed flamerec record -q "${@:2}" &&
		succeed flamerec collapse --no-inline --unit us && weight "$1" out
}

# assert_lower COST EARLIER_COST
assert_lower() {
	assert_at_most "$1" "$(calculate "0.8 * $2")"
}

@test "fewer events are copied into new threads without --wakers, and fewer still with --no-sched" {
	build_workload new_threads
	# These are too few for the recorder to shed any event.
	set -- -F 20000 --call-graph fp -- ./new_threads $((200 / $(getconf _NPROCESSORS_CONF)))
	with_wakers=$(cost_of ';perf_event_init_task' --wakers "$@")
	assert_said "own cost, chiefly copying its events .* copy fewer by leaving out --wakers"
	by_default=$(cost_of ';perf_event_init_task' "$@")
	assert_lower "$by_default" "$with_wakers"
	assert_lower "$(cost_of ';perf_event_init_task' --no-sched "$@")" "$by_default"
}

@test "a storm spends less in its switches with --no-sched" {
	build_workload ping_pong
	set -- -F 4000 -- taskset -c "$cpu" ./ping_pong 10000
	before=$(cost_of ';finish_task_switch' "$@")
	flag=$(advised 'is in context switches.* record with (.*)')
	assert_lower "$(cost_of ';finish_task_switch' "$flag" "$@")" "$before"
}

@test "frequent events cost less with a smaller copy of the stack, and nothing when left out" {
	flamerec record -q --no-sched -e syscalls:sys_enter_read -- true ||
		skip "needs the tracepoints of system calls"
	build_workload ping_pong
	# The ring holds every sample, since those that are lost cost little.
	set -- --no-sched -C "$cpu" -m 128M -- taskset -c "$cpu" ./ping_pong 700
	events=(-e 'software/config=0,period=100000/,syscalls:sys_enter_read')
	before=$(cost_of ';perf_syscall_enter' "${events[@]}" "$@")
	smaller=$(advised 'own cost.* with --call-graph (dwarf,[0-9]+)')
	none=$(advised 'own cost.* with --call-graph (fp)')
	for mode in "$smaller" "$none"; do
		assert_lower "$(cost_of ';perf_syscall_enter' "${events[@]}" --call-graph "$mode" "$@")" "$before"
	done
	assert_equal "$(cost_of ';perf_syscall_enter' -c 100000 "$@")" 0
	refute_said 'own cost'
}

@test "calls on descriptors cost less without --fds" {
	set -- -F 10000 --call-graph fp -- dd if=/dev/zero of=/dev/null bs=1 count=9000
	before=$(cost_of ';perf_trace_sys_e' --fds "$@")
	! grep -q 'raw_syscalls.* out of reach' said || skip "needs the tracepoints of system calls"
	assert_said 'own cost, chiefly tracing calls on descriptors; leave out --fds'
	# Another recorder on the machine would leave a little, since the tracepoint is then in use.
	assert_lower "$(cost_of ';perf_trace_sys_e' "$@")" "$before"
	refute_said 'leave out --fds'
}

@test "an ordinary program gets no such warning" {
	cost_of . -- "${MOMENT[@]}"
	refute_said 'own cost|context switches'
}
