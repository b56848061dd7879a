#!/usr/bin/env bats
# The command line of flamerec collapse: its inputs, its outputs and its exit status.
# shellcheck disable=SC2154 # `run` sets $stderr.

load helpers

EXAMPLE=$ROOT/scripts/example.frec

use_example() {
	cp "$EXAMPLE" flamerec.frec
}

# assert_fails STATUS REGEX ARGUMENT...: collapse prints no result, and a message that matches.
assert_fails() {
	run --separate-stderr flamerec collapse "${@:3}"
	assert_status "$1"
	assert_equal "$output" ""
	assert_matches "$stderr" "$2"
}

@test "help and version" {
	assert_matches "$(flamerec collapse --help)" '^Examples:'
	assert_matches "$(flamerec collapse --version)" '^flamerec-collapse [0-9]+\.'
}

@test "a wrong call exits 2" {
	assert_fails 2 'unknown or ambiguous option --sideways' --sideways
	assert_fails 2 'choose one weight' --wall --off-cpu
	assert_fails 2 '--min-wait' --min-wait soon
}

@test "what is not a recording exits 1" {
	assert_fails 1 'no such file.*flamerec record'
	touch empty
	assert_fails 1 'empty: it is empty' empty
	assert_fails 1 'not a flamerec recording' "$BIN/flamerec-collapse"
	assert_fails 1 'directory' .
}

@test "lines are sorted, and the same from a file, a pipe and -o" {
	use_example
	flamerec collapse --wall >first
	sed 's/ [0-9]*$//' first | LC_ALL=C sort -cu
	flamerec collapse --wall - < <(cat flamerec.frec) | cmp - first
	flamerec collapse --wall -o second
	cmp first second
	assert_equal "$(flamerec collapse flamerec.frec flamerec.frec | total_weight)" \
		"$((2 * $(flamerec collapse | total_weight)))"
}

@test "an empty result exits 1, says what to run, and leaves -o alone" {
	use_example
	assert_fails 1 'flamerec record --wakers' --wakers
	assert_fails 1 'flamerec record -e cycles' --event cycles
	assert_fails 1 'no samples passed --comm.*--view threads' --comm nobody
	assert_fails 1 'recording is only' --time 1h,
	echo kept >old
	assert_fails 1 'passed --grep' --grep no_such_function -o old
	assert_equal "$(cat old)" kept
	use_recording jobs-base
	assert_fails 1 'without --no-sched: flamerec record' --off-cpu -o new
	[[ ! -e new ]]
}

@test "a failed write exits 1 and leaves no file" {
	use_example
	assert_fails 1 'cannot write /dev/full: No space' -o /dev/full
	assert_fails 1 'cannot write missing/out' -o missing/out
	run bash -c 'flamerec collapse >/dev/full'
	assert_status 1
	assert_matches "$output" 'cannot write standard output: No space'
	mkdir small
	run bash -c 'ulimit -f 0 && flamerec collapse -o small/out'
	assert_status 1
	assert_matches "$output" 'File too large'
	assert_equal "$(ls -A small)" ""
}

@test "an input is never overwritten" {
	use_example
	ln -s flamerec.frec link
	assert_fails 1 'is also an input' -o flamerec.frec
	assert_fails 1 'is also an input' -o link
	assert_fails 1 'is also an input' -o link - <flamerec.frec
	cmp flamerec.frec "$EXAMPLE"
}

@test "a cut recording gives what survives, or fails with --strict" {
	use_example
	cat flamerec.frec <(head -c 60 flamerec.frec) >cut.frec
	run --separate-stderr flamerec collapse cut.frec
	assert_status 0
	assert_matches "$output" ';checksum'
	assert_matches "$stderr" 'warning: cut.frec is (cut short|damaged)'
	assert_fails 1 'leave out --strict' --strict cut.frec
}
