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

@test "a kernel that cannot be read leads to root, or to its vmlinux" {
	require_nobody
	as_nobody grep -qm 1 '^0* T _stext' /proc/kallsyms || skip "needs kallsyms to be hidden"
	local event=(--event sched:sched_switch) id
	perf record --buildid-mmap -g -e sched:sched_switch -- sleep 0.01
	chmod a+r perf.data
	hear as_nobody flamerec-collapse "${event[@]}" perf.data
	assert_said 'read the perf.data as root .* or give --debug-dir a folder with that vmlinux'
	assert_folded ';do_nanosleep' "${event[@]}" perf.data

	# This vmlinux has the kernel's build id, and one function that covers all of its code.
	id=$(perf buildid-list --kernel)
	mkdir folder
	printf '.globl whole\n.type whole, %%function\nwhole: nop\n.size whole, 1 << 26\n' | as -o whole.o
	ld --build-id="0x$id" -e whole -Ttext 0xffffffff81000000 whole.o -o folder/vmlinux
	succeed as_nobody flamerec-collapse --debug-dir folder "${event[@]}" perf.data
	assert_matches "$(<out)" ';whole [0-9]+$'
	refute_said vmlinux
}

@test "a kernel that was hidden from perf is named once it is not" {
	require_mount_namespace
	local switches=(-q -N --no-bpf-event -g -e sched:sched_switch -- sleep 0.01)
	# perf goes by what it reads in this file, which is covered only in the new namespace.
	echo 2 >restricted
	unshare --mount --propagation private sh -ec \
		'mount --bind restricted /proc/sys/kernel/kptr_restrict; exec perf record "$@"' \
		sh "${switches[@]}" 2>said
	hear flamerec collapse --event sched:sched_switch perf.data
	assert_said 'hidden from perf; record as root with kernel.kptr_restrict at 0 or 1'
	private_perf record "${switches[@]}"
	assert_folded ';do_nanosleep' --event sched:sched_switch perf.data
}

# poke FILE OFFSET BYTE: the byte is in octal.
poke() {
	printf '%b' "\\0$3" | dd of="$1" bs=1 seek="$2" conv=notrunc status=none
}

@test "stacks from branch records, or from another type of CPU, lead to ones that can be read" {
	build_workload deep_buffers -O0 -fno-omit-frame-pointer
	perf record -g ./deep_buffers >measured
	# Sets PERF_SAMPLE_BRANCH_CALL_STACK in the branch_sample_type of the first event.
	cp perf.data branches
	poke branches $(($(od -An -j 24 -N 8 -t u8 perf.data) + 73)) 10

	local machine
	machine=$(uname -m)
	LC_ALL=C sed -i "s/\x00$machine\x00/\x00$(printf '%.*s' ${#machine} riscv64)\x00/" perf.data
	hear flamerec collapse perf.data
	follow 'cannot unwind; for its stacks, use: (.*)' --format frec -o stacks.frec
	assert_folded ';main;descend;bottom' stacks.frec

	hear flamerec collapse branches
	follow 'branch records are not read; record with: (.*)' ./deep_buffers
	assert_whole_stacks perf.data
}

# big_endian SIZE NUMBER...: prints each number in that many bytes.
big_endian() {
	local number
	for number in "${@:2}"; do
		printf '%0*X' $((2 * $1)) "$number"
	done | basenc --decode --base16
}

# record_header TYPE MISC SIZE
record_header() {
	big_endian 4 "$1"
	big_endian 2 "$2" "$3"
}

@test "a big-endian perf.data is read through perf script" {
	require_tool basenc
	{
		printf 2ELIFREP
		big_endian 8 16
		# The event is cpu-clock, and its samples have an address, a thread, a time and a period.
		record_header 64 0 80
		big_endian 4 1 64
		big_endian 8 0 1000000 0x107 0 0 0 0 1
		record_header 3 0 24
		big_endian 4 10 10
		printf 'app\0\0\0\0\0'
		record_header 9 2 40
		big_endian 8 0x1000 0xa0000000a 1000000000 1000000
	} >FILE
	hear flamerec collapse FILE
	follow 'big-endian.*use: (.*)' --format frec -o stacks.frec
	assert_folded '^app;\[unknown\] [1-9]' stacks.frec
}

# No AUX trace can be made here, so this shows only that perf takes the command, and that its
# output is not refused. That has no samples, since --strip keeps only those from a trace.
@test "the command for an AUX trace gives a file that can be read" {
	perf record -o FILE true
	# Sets the bit of HEADER_AUXTRACE among the features.
	cp FILE traced
	poke traced 74 "$(printf %o $(($(od -An -j 74 -N 1 -t u1 FILE) | 4)))"
	hear flamerec collapse traced
	follow 'AUX trace.*with: (.*)'
	hear flamerec collapse samples.data
	assert_said 'samples.data has no CPU samples'
}
