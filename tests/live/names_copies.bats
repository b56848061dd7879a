#!/usr/bin/env bats
# A user has a stripped program and sends a copy of its recording; a maintainer has the symbols.
# shellcheck disable=SC2154 # names.bash sets variables.

load helpers
load names

setup() {
	common_setup
	require_perf
}

# send_copies [FLAG...]: leaves plain.frec and redacted.frec, of a stripped build with those flags.
# Its debug file is kept/work.debug, and the unstripped program is kept/full.
send_copies() {
	build_workload names/work "$@"
	mkdir kept symbols
	cp work kept/full
	split_debug work
	mv work.debug kept/
	record_work ./work 50
	flamerec report -o plain.frec
	flamerec report --redact -o redacted.frec
	rm work
}

@test "the advised --debug-dir gives a copy its names, inline frames and lines" {
	send_copies
	local copy
	for copy in plain.frec redacted.frec; do
		fold "$copy"
		assert_work_unnamed
		assert_matches "$(<warnings)" 'no name; install their debug symbols, or give --debug-dir$'
		fold --debug-dir kept "$copy"
		assert_work_inlined
		refute_matches "$(<warnings)" 'no name'
		fold --debug-dir kept --lines "$copy"
		assert_time heavy ';inner_step \(work\.c:[0-9]+\)'
	done

	fold --debug-dir symbols redacted.frec
	assert_matches "$(<warnings)" "debug file of work, whose build id is $(build_id kept/full)"
	mv kept/work.debug symbols/any-name
	fold --debug-dir symbols redacted.frec
	assert_work_inlined
	file_by_build_id symbols/any-name symbols
	flamerec report --debug-dir symbols redacted.frec -o named.frec
	fold named.frec
	assert_work_inlined
}

@test "so do --symfs, and installing the debug symbols" {
	send_copies
	mkdir -p "root$PWD"
	cp kept/full "root$PWD/work"
	fold --symfs root plain.frec
	assert_work_inlined
	file_by_build_id kept/work.debug image/usr/lib/debug
	fold --symfs image redacted.frec
	assert_work_inlined

	require_mount_namespace
	[[ -d /usr/lib/debug ]] || skip "needs /usr/lib/debug to mount over"
	unshare --mount sh -ec 'mount --bind image/usr/lib/debug /usr/lib/debug
		flamerec-collapse redacted.frec' >folded
	assert_work_inlined
}

@test "a copy's warning about its maker's files says when that was" {
	send_copies
	build_workload -o symbols/work names/work -O0
	flamerec report --debug-dir symbols --redact -o bug.frec 2>warnings
	fold --debug-dir kept bug.frec
	assert_work_inlined
	assert_matches "$(<warnings)" 'when this copy was made: work is not from the build'
}

@test "debuginfod names a copy" {
	require_debuginfod
	send_copies
	serve_debug_file kept/work.debug
	DEBUGINFOD_URLS=$server fold redacted.frec
	assert_work_inlined
}

@test "a program with no build id is known by its code" {
	send_copies -Wl,--build-id=none
	build_decoy symbols/work -Wl,--build-id=none
	fold --debug-dir symbols redacted.frec
	assert_work_unnamed
	cp kept/full symbols/work
	fold --debug-dir symbols redacted.frec
	assert_work_inlined
}

@test "a copy that the first release made is named too" {
	local release
	release=$("$ROOT/scripts/build-release" e0e8ca9) || skip "$release"
	send_copies
	"$release/flamerec-report" --redact -o old.frec
	fold --debug-dir kept old.frec
	assert_work_inlined
}

@test "a copy's path opens no file, and another build is never used" {
	send_copies
	cp kept/full work
	cp kept/work.debug .
	fold
	assert_work_inlined
	build_decoy symbols/work.debug
	fold --debug-dir symbols plain.frec
	assert_work_unnamed
	assert_matches "$(<warnings)" 'symbols/work.debug is not from the build that was recorded'
}
