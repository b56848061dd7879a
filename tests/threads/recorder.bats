#!/usr/bin/env bats
# Takes the recorder's threads through each way that they meet. `scripts/check threads` runs it on a
# build with ThreadSanitizer, and a report fails the test.
# shellcheck disable=SC2154 # The helpers set $recorder.

load ../live/helpers
load ../live/record
load ../live/shifts
load ../live/slow_disk

export TSAN_OPTIONS="log_path=race"

setup_file() {
	grep -aq __tsan_init "$BIN/flamerec-record" || skip "needs a build with -fsanitize=thread"
	flamerec-record --version >/dev/null || skip "ThreadSanitizer does not start on this kernel"
}

assert_no_race() {
	assert_equal "$(cat race.* 2>/dev/null)" ''
}

@test "one file, with kernel names, wakers and counters" {
	require_kernel_perf
	flamerec-record --wakers --count page-faults -I 20ms -- ./shifts 40 >measured
	assert_no_race
	assert_finished
}

@test "rotation" {
	flamerec-record --rotate 100ms --rotate 1K --keep 2 -- ./shifts 30 >measured
	assert_no_race
	assert_finished flamerec-*Z.frec
}

@test "the flight recorder, dumping until a signal ends it" {
	start_on_shifts --last 300ms
	until has_files 5 'flamerec-*Z.frec'; do
		kill -USR2 "$recorder"
		sleep 0.1
	done
	kill -INT "$recorder"
	await_recorder 143
	assert_no_race
	assert_finished
}

@test "the rings are spilled during a slow read" {
	record_from_slow_disk
	assert_no_race
	flamerec-collapse --strict >folded
	assert_share ';main;take_turn' folded 50
}

@test "a write that fails" {
	run flamerec-record -o /dev/full -- ./shifts 10
	assert_no_race
	assert_status 125
}

@test "a write that is abandoned" {
	mkfifo stalled
	exec 8<>stalled
	dd if=/dev/zero of=stalled bs=4096 oflag=nonblock 2>/dev/null || true
	# shellcheck disable=SC2016 # The inner shell expands it.
	run flamerec-record -o stalled -- sh -c 'kill $PPID'
	assert_no_race
	assert_matches "$output" 'gave up on the output'
}

@test "a command that cannot start" {
	run -127 flamerec-record --rotate 1s -- ./missing
	assert_no_race
}
