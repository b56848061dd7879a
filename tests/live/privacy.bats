# A recording holds names and addresses, never the program's memory or environment.

load helpers

setup() {
	common_setup
	require_perf
	require_tool zstd
	build_workload marked_stack
	export MARKER=Zq7-private-words-Xk9
}

assert_marker_absent() {
	zstd -dc flamerec.frec >plain
	# That the function's name is found shows that the search could have found the marker.
	grep -aq hold_marker plain
	# Even one register's worth would be a leak.
	run -1 grep -ac -e "${MARKER:0:8}" -e "${MARKER:8:8}" -e MARKER= plain flamerec.frec
}

@test "a marker on the stack and in the environment is nowhere in the file" {
	flamerec record -q -- ./marked_stack
	flamerec collapse >folded
	assert_share ';main;hold_marker' folded 80
	assert_marker_absent
}

@test "nor does it get there through the snapshots that an ordinary user takes" {
	require_nobody
	as_nobody flamerec record -q -- ./marked_stack
	flamerec collapse --off-cpu >folded
	assert_at_least "$(weight ';main;hold_marker;.*\[(sleeping|blocked)\]$' folded)" 90000
	assert_marker_absent
}
