#!/usr/bin/env bats
# The perf commands that the readers suggest, run with the real perf.

load helpers
load advice

setup() {
	common_setup
	require_kernel_perf
	require_perf_tool
	export HOME=$PWD
	build_workload deep_buffers -fomit-frame-pointer -Wl,--build-id
}

# The advised commands call this. It leaves out other processes' BPF programs, samples the same
# event on every machine unless another is given, and has a ring that holds the whole run.
perf() {
	[[ $1 == record ]] || {
		private_perf "$@"
		return
	}
	local event=(-e cpu-clock:u -F 499)
	[[ " $* " != *' -e '* ]] || event=()
	private_perf record -q --no-buildid-cache --no-bpf-event -m 4M "${event[@]}" "${@:2}"
}

assert_whole_stacks() {
	succeed flamerec-collapse "$@"
	assert_share ';_start;.*;main(;descend)+;bottom' out 80
	refute_said 'truncated|cut|no callers'
}

@test "stacks with no callers, or cut ones, lead to whole ones" {
	perf record ./deep_buffers >measured
	hear flamerec collapse perf.data
	follow 'no callers.* with: (perf record .*)' ./deep_buffers
	assert_whole_stacks perf.data

	perf record -g ./deep_buffers 4 >measured
	hear flamerec collapse perf.data
	local for_frame_pointers
	for_frame_pointers=$(advised 'with: (perf record .*)')
	perf record --call-graph dwarf ./deep_buffers 4 >measured
	hear flamerec collapse perf.data
	assert_said "with: $for_frame_pointers\$"
	hear flamerec collapse <(perf script)
	assert_said "cut short.* with: $for_frame_pointers\$"
	follow 'with: (perf record .*)' ./deep_buffers 4
	assert_whole_stacks perf.data

	perf record --call-graph dwarf,65528 ./deep_buffers 17 >measured
	hear flamerec collapse perf.data
	follow 'record with: (flamerec .*)' ./deep_buffers 17
	succeed flamerec collapse
	assert_share ';_start;.*;bottom' out 80
}

@test "frame pointers that lead to main need no advice" {
	build_workload deep_buffers -O0 -fno-omit-frame-pointer
	perf record -g ./deep_buffers >measured
	assert_folded ';main;descend;bottom' perf.data
	refute_said truncated
}

@test "Go is told no C compiler's flag, but to copy more of each stack" {
	require_tool go
	go build -o work "$WORKLOADS/names/work.go"
	perf record --call-graph dwarf,8 ./work >measured
	hear flamerec collapse perf.data
	refute_said omit-frame-pointer
	follow 'truncated.* with: (perf record .*)' ./work
	succeed flamerec collapse perf.data
	assert_share ';runtime\.main;main\.main;' out 80
}

@test "text with no callers, or no lines, leads to text that has them" {
	build_workload deep_buffers -O0 -fno-omit-frame-pointer
	perf record ./deep_buffers >measured
	hear flamerec collapse <(perf script)
	follow 'with: (perf record .*)' ./deep_buffers
	perf script >text
	assert_folded ';main;descend;bottom' text
	hear flamerec collapse --lines text
	follow 'print them with: (.*)'
	mv out text
	assert_folded ';bottom \(deep_buffers\.c:[0-9]+\)' --lines text
}

@test "text with no names leads to text that has them" {
	objcopy --only-keep-debug deep_buffers symbols
	objcopy --strip-all --add-gnu-debuglink=symbols deep_buffers
	mv symbols hidden
	perf record ./deep_buffers >measured
	hear flamerec collapse <(perf script)
	assert_said 'install their debug symbols where it was recorded, and make this input again'
	mv hidden symbols
	assert_folded ';bottom' <(perf script)
}

@test "switches that nothing ends lead to timed waits" {
	perf record -g -e sched:sched_switch -- sh -c 'sleep 0.01; sleep 0.01'
	perf script >text
	hear flamerec collapse perf.data
	follow 'to time waits, record with: (.*)' sleep 0.05
	assert_folded '^sleep;.*nanosleep' --off-cpu perf.data
	hear flamerec collapse --event sched:sched_switch perf.data
	cp said first
	follow_flags 'read as waits.*; see them with ([^,]*),' flamerec-collapse perf.data
	cp first said
	follow 'or count them with: (.*)' sleep 0.01
	assert_folded '^sleep;.*nanosleep' --event sched:sched_switch

	hear flamerec collapse --off-cpu text
	local script
	script=$(advised '(perf script --show[a-z-]*)')
	follow 'with: (perf record .* CMD)' sleep 0.05
	assert_folded '^sleep;.*nanosleep' --off-cpu <($script)

	hear flamerec collapse --wakers perf.data
	follow 'or with: (perf record .* CMD)' sh -c '{ sleep 0.1; echo; } | cat'
	assert_folded ';--;' --wakers perf.data
	hear flamerec collapse perf.data
	follow_flags 'see its waits with (.*)' flamerec-collapse perf.data
}

@test "a kernel with no build id leads to its names" {
	local switches=(-g -e sched:sched_switch -- sleep 0.01)
	perf record --no-buildid "${switches[@]}"
	hear flamerec collapse --event sched:sched_switch perf.data
	follow 'which build the kernel was; record with: (.*)' "${switches[@]}"
	assert_folded '^sleep;.*;do_nanosleep' --event sched:sched_switch perf.data
}

@test "a file with no build id leads to one that has it, and a missing one to its folder" {
	perf record --no-buildid --call-graph dwarf ./deep_buffers >measured
	cp deep_buffers again
	mv again deep_buffers
	hear flamerec collapse perf.data
	follow 'no build id for deep_buffers.*with: (.*)' --call-graph dwarf ./deep_buffers
	cp deep_buffers again
	mv again deep_buffers
	assert_whole_stacks perf.data
	refute_said 'no build id'

	mkdir kept
	mv deep_buffers kept
	hear flamerec collapse perf.data
	assert_whole_stacks "$(advised 'was not found.*give --symfs or (--debug-dir)')" kept perf.data
}

@test "what is refused can be read in the way that the message gives" {
	perf stat record -e task-clock -o FILE true 2>said
	hear flamerec collapse FILE
	follow 'read it with: (.*)'
	assert_matches "$(cat out said)" task-clock

	perf record --threads --call-graph dwarf -o folder ./deep_buffers >measured ||
		skip "needs perf record --threads"
	hear flamerec collapse folder/data
	assert_said 'name the directory instead'
	assert_whole_stacks folder

	perf record --tail-synthesize --call-graph dwarf -o - sh -c './deep_buffers >measured' >piped
	hear flamerec collapse piped
	assert_said 'record into a file instead'
	perf record --tail-synthesize --call-graph dwarf ./deep_buffers >measured
	assert_whole_stacks perf.data
}
