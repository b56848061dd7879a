# shellcheck shell=dash
# guests: amd64 amd64-5.10 arm64
# The kinds of wait, where they are inferred from the names of each kernel's functions.

on_host() {
	build_workload wait_kinds
}

test_waits_keep_their_kinds_without_the_tracepoint() {
	# This lets an ordinary user sample the kernel and read its names, but not use tracefs.
	set_sysctl kernel.perf_event_paranoid 1
	chmod a+rwx .
	as_nobody flamerec record -q -- ./wait_kinds >measured 2>said
	assert_matches "$(cat said)" 'sched_switch is out of reach'
	flamerec collapse --off-cpu --no-inline --unit ns >folded
	assert_equal "$(wc -l <measured)" 18
	while read -r function state; do
		assert_matches "$(grep ";$function;" folded)" "\\[$state\\] "
	done <measured
}
