#!/usr/bin/env bats
# perf.data as the real perf writes it.

load helpers

# Without --no-bpf-event, perf would also record the BPF programs that other processes load.
perf_record() {
	require_kernel_perf
	require_perf_tool
	export HOME=$PWD
	private_perf record -q --no-bpf-event "$@"
}

# Its ring holds the whole run, so perf loses nothing however late it is.
record_spin() {
	build_workload timed_waits -Wl,--build-id
	perf_record -m 8M -e cpu-clock -F 999 --call-graph dwarf "$@" -- ./timed_waits syscalls >measured
}

perf_samples() {
	private_perf script -F event "$@" | grep -c "${EVENT:-cpu-clock}"
}

@test "a DWARF perf.data has perf's samples, whole stacks and kernel names, however it arrives" {
	require_tool gzip zstd
	record_spin
	flamerec collapse perf.data >folded
	assert_equal "$(total_weight folded)" "$(perf_samples)"
	assert_share '^timed_waits;_start;.*;main(;|$)' folded 90
	assert_matches "$(cat folded)" 'do_syscall_64|el0_svc'
	flamerec collapse - <perf.data | cmp - folded
	flamerec collapse <(cat perf.data) | cmp - folded
	gzip -1 <perf.data | flamerec collapse - | cmp - folded
	zstd -q perf.data
	flamerec collapse perf.data.zst | cmp - folded
}

@test "two perf.data files are two recordings, each with its own start" {
	perf_record -e cpu-clock -o first.data -- sh -c 'seq 300000 >/dev/null'
	# The second must start after the end of the range below, counted from the start of the first.
	sleep 0.5
	perf_record -e cpu-clock -o second.data -- sh -c 'seq 300000 >/dev/null'
	flamerec collapse --time ,500ms first.data >apart
	flamerec collapse --time ,500ms second.data >>apart
	flamerec collapse --time ,500ms first.data second.data >merged
	assert_equal "$(total_weight merged)" "$(total_weight apart)"
}

@test "a perf.data becomes a small recording that needs nothing else" {
	record_spin
	flamerec collapse perf.data >folded
	flamerec report perf.data -o small.frec
	assert_at_least "$(stat -c %s perf.data)" "$((50 * $(stat -c %s small.frec)))"
	rm -r timed_waits .debug
	flamerec collapse small.frec | cmp - folded
}

@test "perf record -z" {
	record_spin -z
	flamerec collapse --strict perf.data >folded
	assert_equal "$(total_weight folded)" "$(perf_samples)"
	assert_share ';main(;|$)' folded 90
}

@test "the pipe form, with frame pointers and two events" {
	build_workload timed_waits -fno-omit-frame-pointer
	perf_record -g -e cpu-clock -e page-faults/period=1/ -o - -- \
		sh -c './timed_waits syscalls >measured' >piped
	flamerec collapse --strict - <piped >folded
	assert_equal "$(total_weight folded)" "$(perf_samples -i - <piped)"
	assert_matches "$(cat folded)" ';spin[; ]'
	flamerec collapse --event page-faults piped >faults
	assert_equal "$(total_weight faults)" "$(EVENT=page-faults perf_samples -i - <piped)"
}

@test "a group's members are read with each sample of its leader" {
	build_workload timed_waits
	perf_record -g -e '{cpu-clock,task-clock}:S' -- ./timed_waits syscalls >measured
	flamerec collapse --event task-clock perf.data >member
	assert_within "$(total_weight member)" "$((1000 * ($(measured kernel) + $(measured spin))))" 20 \
		"$((1000 * $(measured stolen)))"
}

@test "a file is found by its build id, and another build is never used" {
	record_spin
	flamerec collapse --no-inline perf.data >folded
	mkdir kept
	mv timed_waits kept/
	build_workload timed_waits -O0 -Wl,--build-id
	flamerec collapse --no-inline perf.data | cmp - folded
	rm -r .debug
	flamerec collapse --no-inline --debug-dir kept perf.data | cmp - folded
	run --separate-stderr flamerec collapse perf.data
	assert_status 0
	refute_matches "$output" ';main[; ]'
	assert_matches "${stderr?}" 'timed_waits was not found as the build'
	rm timed_waits
	mkfifo timed_waits
	timeout 20 flamerec collapse perf.data >/dev/null
}

@test "a cut perf.data gives what survives, and a warning" {
	# perf writes one CPU's ring after another, so only on one CPU do the mappings come first.
	local cpu
	cpu=$(awk '/^Cpus_allowed_list/ { print $2 + 0 }' /proc/self/status)
	build_workload timed_waits -Wl,--build-id
	perf_record -m 8M -e cpu-clock -F 999 --call-graph dwarf -- taskset -c "$cpu" ./timed_waits syscalls >measured
	head -c "$(($(stat -c %s perf.data) / 2))" perf.data >half.data
	run --separate-stderr flamerec collapse half.data
	assert_status 0
	assert_matches "$output" ';main[; ]'
	assert_matches "${stderr?}" 'cut'
	run flamerec collapse --strict half.data
	assert_status 1
}

@test "off-CPU time is within 5% of what the workload measured" {
	build_workload timed_waits
	perf_record -m 8M --call-graph dwarf -e cpu-clock/freq=999/ -e sched:sched_switch \
		-e sched:sched_waking --switch-events -- ./timed_waits lock >measured
	flamerec collapse --off-cpu perf.data >off
	assert_weight '^worker;.*;nap;.*\[(sleeping|runnable)\]$' off "$(measured nap)" 5
	assert_weight '^worker;.*;take_lock;' off "$(measured lock)" 5
	flamerec collapse --wakers --grep '^take_lock$' perf.data >lock
	assert_share ';--;.*;release_lock;.*;holder$' lock 95
}

@test "when nothing ends the waits, it gives the perf command that does" {
	perf_record -g -e sched:sched_switch -- sleep 0.01
	run flamerec collapse --off-cpu perf.data
	assert_status 1
	assert_matches "$output" 'perf record .*--switch-events'
}

@test "generated code is named from a perf map" {
	require_tool node
	perf_record -g -e cpu-clock -- node --perf-basic-prof -e '
		function hotLoop() { let x = 0; for (let i = 0; i < 1e6; i++) x += i % 7; return x; }
		while (process.cpuUsage().user < 5e5) hotLoop();
		console.log(process.pid);' >pid
	mkdir maps
	mv "/tmp/perf-$(cat pid).map" maps/
	flamerec collapse --no-inline --debug-dir maps perf.data >folded
	assert_share 'hotLoop' folded 30
}

# require_perf_flag FLAG
require_perf_flag() {
	require_perf_tool
	private_perf record -h 2>&1 | grep -q -- "$1" || skip "needs a perf with $1"
}

@test "a folder from --threads has perf's samples, and a file in it points to the folder" {
	require_perf_flag --threads
	local flag
	for flag in -g -z; do
		perf_record --threads "$flag" -e cpu-clock -- sh -c 'seq 2000000 >/dev/null & seq 2000000 >/dev/null; wait'
		flamerec collapse --strict perf.data >folded
		assert_equal "$(total_weight folded)" "$(perf_samples)"
		assert_share '^seq;' folded 50
	done
	run flamerec collapse perf.data/data
	assert_status 1
	assert_matches "$output" 'name the directory'
	run flamerec collapse perf.data -o perf.data/data.0
	assert_status 1
	assert_matches "$output" 'an input'
	mv perf.data/data.0 perf.data/data.9999
	run flamerec collapse perf.data
	assert_status 1
	assert_matches "$output" 'lacks its file data.0'
	run flamerec collapse .
	assert_status 1
	assert_matches "$output" 'not one that perf wrote'
}

@test "with --tail-synthesize, a process that was there before has its name and its code" {
	require_perf_flag --tail-synthesize
	background sh -c ': >started; while :; do :; done'
	local pid=$!
	wait_until test -e started
	# perf ends once the loop has had 100 ms more of the CPU.
	# shellcheck disable=SC2016
	perf_record --tail-synthesize -m 8 -e cpu-clock:u -p "$pid" -- sh -c '
		ticks() { cut -d" " -f14 "/proc/$0/stat"; }
		end=$(($(ticks) + 10))
		while [ "$(ticks)" -lt $end ]; do sleep 0.02; done' "$pid"
	flamerec collapse perf.data >folded
	assert_share '^sh;' folded 100
	assert_at_most "$(share unknown folded)" 10
}

@test "an event that perf recorded twice is not added up" {
	perf_record -e page-faults:u -e page-faults:u -c 1 -- true
	local each=$(($(EVENT=page-faults perf_samples) / 2)) event
	assert_at_least $each 1
	for event in page-faults page-faults:u 'page-faults#2'; do
		flamerec collapse --event "$event" perf.data >folded 2>said
		assert_weight '^' folded $each 0
	done
	assert_matches "$(<said)" 'more than once; .* as page-faults#2:u'
}
