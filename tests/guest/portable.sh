# shellcheck shell=dash
# guests: amd64 arm64
# A recording opens on another machine, whatever the CPU types, and gives the same stacks there.

# record_and_fold NAME PROGRAM
record_and_fold() {
	MARKER=x flamerec record -q -o "$1.frec" -- "$2"
	fold_both_ways "$1" >"$1.folded"
}

# Inline frames and lines come from the program, which the other machine lacks.
fold_both_ways() {
	flamerec collapse --no-inline --on-cpu "$1.frec"
	flamerec collapse --no-inline --off-cpu "$1.frec"
}

assert_same_stacks() {
	fold_both_ways "$1" >here.folded
	diff "$1.folded" here.folded
	assert_at_least "$(weight ';main;hold_marker$' here.folded)" 10
	assert_at_least "$(weight ';main;hold_marker;.*\[(sleeping|blocked)\]$' here.folded)" 90000
	assert_matches "$(flamerec report --view top "$1.frec")" hold_marker
}

# Static, or debug symbols for the C library would add names on one machine only.
on_host() {
	build_workload marked_stack -static
	CC=cc build_workload -o native marked_stack -static
	CC=cc build_workload perf_probe
	if ./perf_probe user; then
		record_and_fold host ./native
	fi
	rm native
}

test_opens_a_file_from_the_host() {
	[ -e host.frec ] || skip "needs perf events on the host"
	assert_same_stacks host
}

test_records_a_file_for_the_host() {
	record_and_fold /out/portable ./marked_stack
	assert_same_stacks /out/portable
}

host_test_the_host_opens_that_file() {
	assert_same_stacks portable
}
