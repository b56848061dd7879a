# shellcheck shell=dash
# guests: amd64 amd64-5.10 arm64
# The kinds of wait, where they are inferred from the names of each kernel's functions.

on_host() {
	build_workload new_threads
	build_workload wait_kinds
}

test_waits_keep_their_kinds_without_the_tracepoint() {
	# It goes on creating threads until the recorder has closed some events.
	cat >after_threads <<'END'
count_events() { ls -l "/proc/$PPID/fd" | grep -c perf_event; }
before=$(count_events)
for _ in $(seq 20); do
	./new_threads 150 >/dev/null
	[ "$(count_events)" -ge "$before" ] || exec ./wait_kinds
done
exit 1
END
	flamerec record -q -- sh after_threads >measured
	flamerec collapse --off-cpu --no-inline --unit ns >folded
	assert_equal "$(wc -l <measured)" 18
	while read -r function state; do
		assert_matches "$(grep ";$function;" folded)" "\\[$state\\] "
	done <measured
}
