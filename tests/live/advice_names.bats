#!/usr/bin/env bats
# Names that are missing for want of a descriptor or a library come back once the advice is followed.
# shellcheck disable=SC2154 # record.bash and names.bash set variables.

load helpers
load advice
load names
load record

setup() {
	common_setup
	require_perf
	require_tool prlimit
	build_workload names/work -Wl,--build-id
	mkfifo fifo
}

# collapse_without_descriptors FILE: the reader can open nothing more once it has opened its input.
collapse_without_descriptors() {
	local input
	background flamerec-collapse fifo >out 2>said
	exec {input}>fifo
	prlimit --pid $! --nofile=3
	cat "$1" >&"$input"
	exec {input}>&-
	wait $! || fail "collapse failed: $(<said)"
}

@test "a recorder that ran out of descriptors names the code under a higher limit" {
	start_recorder --no-sched -- sh -c 'read -r line <fifo; ./work 20 >measured'
	prlimit --pid "$recorder" --nofile=8
	echo >fifo
	await_recorder 0
	mv work elsewhere
	hear flamerec collapse
	assert_said "recorder ran out of file descriptors.*raise 'ulimit -n'"
	refute_matches "$(<out)" heavy_work

	mv elsewhere work
	record_work ./work 20
	rm work
	assert_folded ';main;run_work;heavy_work'
	refute_said ulimit
}

@test "a reader that ran out of descriptors uses debug info under a higher limit" {
	record_work ./work 20
	collapse_without_descriptors flamerec.frec
	assert_said 'some debug info is not used; raise .ulimit -n'
	refute_matches "$(<out)" inner_step
	assert_folded ';heavy_work;outer_step;inner_step'
	refute_said ulimit
}

@test "so does the import of a perf.data" {
	require_perf_tool
	private_perf record -q -N --no-bpf-event -e cpu-clock:u -F 999 -o - \
		sh -c './work 20 >measured' >piped
	collapse_without_descriptors piped
	assert_said 'Not every file could be kept open.*raise .ulimit -n'
	refute_matches "$(<out)" heavy_work
	assert_folded ';heavy_work' piped
	refute_said ulimit
}

@test "debuginfod is asked once its library can be loaded" {
	require_debuginfod
	split_debug work
	serve_debug_file work.debug
	record_work ./work 20
	mkdir broken
	: >broken/libdebuginfod.so.1
	DEBUGINFOD_URLS=$server LD_LIBRARY_PATH=broken hear flamerec collapse
	assert_said 'cannot be loaded; install libdebuginfod1'
	refute_matches "$(<out)" heavy_work
	DEBUGINFOD_URLS=$server assert_folded ';heavy_work;outer_step;inner_step'
	refute_said libdebuginfod
}
