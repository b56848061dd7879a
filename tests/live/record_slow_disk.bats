#!/usr/bin/env bats
# A slow first read of a file does not make the rings overflow.

load helpers
load names
load slow_disk

# A ring holds a tenth of them.
assert_all_turns_recorded() {
	fold
	assert_time turn ';_start;.*;main;take_turn(;|$)'
}

@test "stacks that arrive during a slow read are all kept" {
	require_perf
	record_from_slow_disk
	assert_all_turns_recorded
}

@test "the same without root" {
	require_nobody
	record_from_slow_disk as_nobody
	assert_all_turns_recorded
}
