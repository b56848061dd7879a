#!/usr/bin/env bats
# The descendants that a process of -p already has: the warning, and --tree.
# shellcheck disable=SC2016 # Inner shells expand what is in single quotes.
# shellcheck disable=SC2154 # `run` and record.bash set variables.

load helpers
load record

setup() {
	common_setup
	require_perf
	build_workload family
}

# start_family MODE: sets $parent.
start_family() {
	background ./family "$1" >workers
	parent=$!
	wait_until test -e ready
}

# record_work FLAG...: records the family from before its work until it ends by itself.
record_work() {
	start_recorder -p "$parent" "$@"
	kill -USR1 "$parent"
	await_recorder 0
	wait "$parent"
}

@test "-p warns of the descendants that it leaves out, with -q and in the recording too" {
	start_family settled
	run flamerec-record -q -d 10ms -p "$parent,$(pgrep -P "$parent")"
	assert_matches "$output" 'leaves out 1 process that .*--tree'
	record_work -q
	assert_matches "$(<recorder.log)" 'leaves out 2 processes that .*--tree'
	assert_matches "$(flamerec-collapse --wall 2>&1 >folded)" 'leaves out 2 processes'
	refute_matches "$(<folded)" '^(grand)?child;'
}

@test "--tree samples and counts each descendant once, even one that -p names too" {
	require_tool jq
	start_family settled
	record_work -p "$(pgrep -P "$parent")" --tree --count page-faults
	refute_matches "$(<recorder.log)" 'leaves out|missing'
	flamerec-collapse --strict --no-inline >folded
	assert_weight '^child;[^[]*;spin_in_worker' folded 100 20
	assert_weight '^grandchild;[^[]*;spin_in_worker' folded 100 20
	assert_within "$(flamerec-report --view counters --format json | jq '.counters[0].value')" 2000 10
}

has_grown() {
	(($(stat -c %s flamerec.frec) > $1))
}

# record_breeding FLAG...: writes each recorded worker's samples to `counts`, and those workers that
# were asleep before the work to `asleep`.
record_breeding() {
	start_family breeding
	start_recorder -p "$parent" -F 4000 --call-graph none "$@"
	# By the second chunk, the fork that was in progress has ended. The file's 24 bytes of header
	# may be there before the first.
	wait_until has_grown 24
	wait_until has_grown "$(stat -c %s flamerec.frec)"
	pgrep -P "$parent" -r S -x worker | sed 's/^/worker-/' | sort >asleep
	kill -USR1 "$parent"
	await_recorder 0
	wait "$parent"
	# A worker that lacks events has no sample at all. One that has them may have none in its
	# loop, since a virtual CPU can stall for all of the 8 periods that the loop takes.
	flamerec-collapse --pid --no-inline | awk -F ';' '
		/^worker/ { weight = $NF; sub(/.* /, "", weight); samples[$1] += /spin_in_worker/ ? weight : 0 }
		END { for (process in samples) print samples[process] }' >counts
	assert_at_most "$(awk '$1 >= 14' counts | wc -l)" "$(($(<workers) / 50 + 1))"
}

@test "processes born while attaching are neither missed nor counted twice" {
	record_breeding --tree
	assert_equal "$(wc -l <counts)" "$(<workers)"
	# One that fell asleep before it was attached to must not seem to wait for a CPU instead.
	flamerec-collapse --off-cpu --pid | grep -E '\[(sleeping|blocked)\]' | cut -d ';' -f 1 | sort -u >slept
	assert_equal "$(comm -23 asleep slept)" ''
}

@test "without --tree, each process is either recorded or counted in the warning" {
	record_breeding
	local left_out
	left_out=$(sed -n 's/.*leaves out \([0-9]*\) process.*/\1/p' recorder.log)
	assert_equal "$(($(wc -l <counts) + ${left_out:-0}))" "$(<workers)"
}

@test "the recorder and its command are no part of the tree that they run in" {
	run sh -c 'flamerec-record -q -p $$ -- sleep 0.01; exit'
	assert_status 0
	refute_matches "$output" 'leaves out'
	sh -c 'flamerec-record -p $$ --tree -- sleep 0.01; exit'
	assert_equal "$(flamerec-collapse --wall | cut -d ';' -f 1 | sort -u)" sh
}

has_named_child() {
	pgrep -P "$1" -x "$2" >/dev/null
}

@test "a descendant that may not be recorded is named, and the rest are recorded" {
	require_nobody
	cp "$(type -P cat)" unreadable
	chmod 711 unreadable
	mkfifo -m 666 gate
	exec 8<>gate
	background as_nobody sh -c './unreadable <gate & cat <gate & echo $$ >pid; wait' 8>&-
	wait_until test -s pid
	wait_until has_named_child "$(<pid)" unreadable
	wait_until has_named_child "$(<pid)" cat
	run as_nobody flamerec-record -q -d 10ms -p "$(<pid)" --tree --count task-clock
	assert_status 0
	assert_matches "$output" "leaves out unreadable \(pid $(pgrep -P "$(<pid)" -x unreadable)\), since .*sudo"
	assert_equal "$(flamerec-collapse --wall | cut -d ';' -f 1 | sort -u | xargs)" 'cat sh'
	flamerec-record -q -d 10ms -p "$(<pid)" --tree -o root.frec
	assert_equal "$(flamerec-collapse --wall root.frec | cut -d ';' -f 1 | sort -u | xargs)" 'cat sh unreadable'
	exec 8>&-
}

@test "--tree needs -p" {
	run flamerec-record --tree -- true
	assert_status 125
	assert_matches "$output" '--tree needs -p'
}
