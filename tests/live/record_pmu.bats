#!/usr/bin/env bats
# What the recorder asks of other machines' PMUs. tests/workloads/fake_pmu.c plays them.

load helpers

# record_on HABITS FLAG...
record_on() {
	require_perf
	build_workload -o fake_pmu.so fake_pmu -shared -fPIC
	build_workload marked_stack
	rm -f pmu.log
	MARKER=x FAKE_PMU=$1 LD_PRELOAD=$PWD/fake_pmu.so flamerec-record -q "${@:2}" -- ./marked_stack
}

# assert_opened LINE...: the PMU was asked for these kinds of event, and for no others.
assert_opened() {
	assert_equal "$(sort -u pmu.log)" "$(printf '%s\n' "$@")"
}

@test "guests are excluded on a PMU that insists, for sampled and counted events" {
	record_on host-only -e cycles --count '{instructions,branches}'
	assert_opened {counted,sampled}' exclude_guest=1 precise=0 ip=0'
	flamerec collapse >folded
	assert_share ';main;hold_marker' folded 50
	flamerec report --view counters >table
	assert_matches "$(cat table)" '[1-9][0-9,]+ .*instructions|instructions +[1-9]'
}

@test "guests are not excluded on a PMU that cannot" {
	record_on no-filters -e cycles --count instructions
	assert_opened {counted,sampled}' exclude_guest=0 precise=0 ip=0'
}

@test "an event that is refused both ways fails for the first reason" {
	run record_on 'host-only no-filters' -e cycles
	assert_status 125
	assert_matches "$output" 'cannot sample cycles \(Operation not supported\)'
}

@test "a precise event's samples carry their address, and :P takes the best that the PMU has" {
	record_on '' -e cycles:p
	assert_opened 'sampled exclude_guest=0 precise=1 ip=1'
	record_on host-only -e cycles:P
	assert_opened 'sampled exclude_guest=1 precise=2 ip=1'
	flamerec collapse >folded
	assert_share ';main;hold_marker' folded 50
	run record_on '' -e cycles:ppp
	assert_status 125
	assert_matches "$output" 'cannot sample cycles:ppp .* :P'
}

@test "only the leader of a precise group is asked to be precise" {
	record_on '' -e '{cycles,instructions}:pp'
	grep -qx 'sampled exclude_guest=0 precise=2 ip=1' pmu.log
	refute_matches "$(cat pmu.log)" 'counted [^ ]* precise=[1-3]'
}
