#!/usr/bin/env bats
# Code that a program copies into other memory at the same address, as for huge pages, keeps its
# names and its CFI. Generated code that only reuses the addresses does not get them.
# shellcheck disable=SC2154 # The helpers set $recorder.

load helpers
load names
load record

setup() {
	common_setup
	require_perf
	# The generated loop must not refer to a stack guard.
	build_workload names/mover -ldl -fno-stack-protector
	build_workload -o work.so names/work -shared -fPIC -fomit-frame-pointer
}

teardown() {
	touch go end
	common_teardown
}

# The evidence is in the process's memory, so it lives until its samples have been recorded.
finish_after() {
	touch go
	wait_until has_stack "$1"
	touch end
	await_recorder 0
	fold
}

# launch HOW WHEN LIBRARY
launch() {
	rm -f ready go end flamerec.frec
	start_recorder -q --no-sched -- ./mover "$@" >measured
}

# attach HOW LIBRARY
attach() {
	rm -f ready go end flamerec.frec
	background ./mover "$1" attached "$2" >measured
	wait_until test -e ready
	start_recorder -q --no-sched -p $!
}

assert_library_named() {
	finish_after light_work
	assert_time heavy ';_start;.*;main;run_work;heavy_work(;|$)'
	refute_matches "$(<folded)" '\[jit]'
}

# assert_one_guess FILE
assert_one_guess() {
	assert_matches "$(flamerec-report --view events "$1")" ' 1 +guess[.]moved_text'
}

assert_generated_unnamed() {
	finish_after '\[jit]'
	assert_time generated ';\[jit]'
	refute_matches "$(<folded)" '(run|heavy|light)_work|work\.so'
}

@test "a library's code, moved by mremap, into a fixed mapping, or into a memfd" {
	for how in mremap fixed memfd; do
		launch $how now ./work.so
		assert_library_named
	done
}

@test "a memfd that begins with the file's headers, and so looks like an ELF file" {
	build_workload -o work.so names/work -shared -fPIC -Wl,-z,noseparate-code
	launch memfd now ./work.so
	assert_library_named
}

@test "a copy that is made only after the recorder has seen the mapping" {
	launch late now ./work.so
	wait_until has_stack ';loop'
	assert_library_named
}

@test "in a forked child" {
	launch fixed child ./work.so
	assert_library_named
}

@test "moved before attaching, with the file's headers or without" {
	attach fixed ./work.so
	assert_library_named
	build_workload -o work.so names/work -shared -fPIC -Wl,-z,noseparate-code
	attach memfd ./work.so
	assert_library_named
}

@test "a program's own code, which has ended before the recorder looks" {
	mkfifo gate
	touch end
	start_recorder -q --no-sched -- sh -c 'read -r _ <gate; ./mover mremap now self; : >over' >measured
	kill -STOP "$recorder"
	echo >gate
	wait_until test -e over
	kill -CONT "$recorder"
	await_recorder 0
	fold
	assert_time own ';_start;.*;main;run_work;loop'
	assert_one_guess flamerec.frec
}

@test "generated code in the place of an unloaded library, launched or attached to" {
	launch generated now ./work.so
	assert_generated_unnamed
	attach generated ./work.so
	assert_generated_unnamed
}

@test "in a perf.data, a program keeps its names and an unloaded library lends none" {
	require_perf_tool
	touch end
	private_perf record -q -N -e cpu-clock -F 999 --call-graph dwarf -m 4M \
		sh -c './mover mremap now self; ./mover generated now ./work.so' >measured
	fold perf.data
	assert_time own ';_start;.*;main;run_work;loop'
	assert_time generated ';\[jit]'
	assert_one_guess perf.data
}
