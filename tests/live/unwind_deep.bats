#!/usr/bin/env bats
# Stacks that are deeper than the kernel's copy, with no frame pointers.
#
# How many of them get every caller depends on how promptly the recorder is scheduled. So these tests
# ask for no false caller and for the root; tests/unit/capture_join_test.c and the benchmark's
# section `deep` measure the share that is whole.

load helpers

setup() {
	common_setup
	require_perf
	[[ $(uname -m) == x86_64 ]] || skip "needs a CPU type whose compilers drop frame records"
	build_workload deep_stacks -fomit-frame-pointer -pthread
}

# play ARGUMENT...: records the workload, as $AS if that is set, and keeps the leaves' stacks.
play() {
	${AS:-} flamerec record -q -- ./deep_stacks "$@"
	flamerec collapse --no-inline | grep _leaf >folded
}

assert_no_false_callers() {
	assert_at_most "$(share ';red;.*blue_leaf|;blue;.*red_leaf' folded)" 1
	assert_at_most "$(share '\[truncated\]' folded)" 5
}

assert_both_callers() {
	assert_no_false_callers
	assert_share ';main;play;red;huge;red_leaf' folded 1
	assert_share ';main;play;blue;huge;blue_leaf' folded 1
}

@test "two callers that take turns above a huge frame each keep their own leaf" {
	play turns 800
	assert_both_callers
	run flamerec report --view events
	assert_matches "$output" '[0-9]+ +guess[.]outer_frames'
}

@test "the same without root" {
	require_nobody
	AS=as_nobody play turns 800
	assert_both_callers
}

@test "a rare deep caller does not get the callers of the shallow samples around it" {
	play rare 800
	assert_equal "$(weight ';red;.*blue_leaf' folded)" 0
	assert_at_least "$(weight '^[^;]+;_start;.*;main;.*blue_leaf' folded)" 1
}

@test "deep recursion in a thread gets every level" {
	play recursion 400 in-thread
	assert_no_false_callers
	grep -vE 'gap|truncated' folded | awk -F ';recurse' '{ print NF - 1 }' | sort -u >levels
	assert_equal "$(<levels)" 2001
}

@test "the frames above a fiber or a signal handler are those that a shallow stack has" {
	local place
	for place in in-fiber in-handler; do
		play steady 300 "$place"
		assert_at_least "$(weight ';guest;blue_leaf' folded)" 1
		assert_at_least "$(weight ';guest;.*red_leaf' folded)" 1
		sed -n 's/;guest;.*//p' folded | sort -u >callers
		assert_equal "$(wc -l <callers)" 1
	done
}

@test "a stack with more frames than can be kept has its root and a gap" {
	play endless 300
	assert_share '^[^;]+;_start;.*;main;\[gap\];(recurse;)+red_leaf' folded 50
	assert_equal "$(grep -cvE 'gap|truncated' folded)" 0
	run flamerec report
	assert_matches "$output" 'lack some callers, at \[gap\]'
}

# check_nap: the thread sleeps once, 3001 levels down, until its stack has been recorded whole.
check_nap() {
	wait_until has_stack ';main;red;(recurse;)+red_nap' --off-cpu --no-inline |
		${AS:-} flamerec record -q -- ./deep_stacks nap 0
	flamerec collapse --off-cpu --no-inline --state sleeping,blocked | awk -F ';recurse' '/red_nap/ { print NF - 1 }' >levels
	assert_equal "$(<levels)" 3001
}

@test "a long wait gets its whole stack" {
	check_nap
}

@test "a long wait gets its whole stack without root" {
	require_nobody
	AS=as_nobody check_nap
}

@test "Python with -X perf reaches its entry from 200 calls down" {
	require_tool python3.13
	printf '%s\n' 'import time' 'def down(levels):' '    if levels:' '        return down(levels - 1)' \
		'    end = time.thread_time() + 0.5' '    while time.thread_time() < end:' \
		'        sum(range(1000))' 'down(200)' >deep.py
	flamerec record -q --no-python -- sh -c 'echo $$ >pid; exec python3.13 -X perf deep.py'
	rm "/tmp/perf-$(<pid).map"
	flamerec collapse --no-inline | grep 'py::down' >folded
	assert_at_most "$(share '\[truncated\]' folded)" 5
	awk -F 'py::down' '/py::<module>/ && !/\[gap\]/ { print NF - 1 }' folded | sort -n | tail -n 1 >levels
	assert_equal "$(<levels)" 201
}
