#!/usr/bin/env bats
# --view stalls and the summary's pointer to it, on a server that times its own slow request.

load helpers
load advice

# The server's stalls of its own making. A busy machine adds others, in which
# it queued for a CPU, or in which the host of a virtual machine took a little time.
server_stalls() {
	flamerec report --view stalls --format json --only-pid "$(measured server)" --limit 0 2>/dev/null |
		jq '[.stalls[] | select(.running_ns + .blocked_ns > 90e6)]'
}

# Queueing just before or after the request may be a part of the stall, and not of the request.
assert_one_stall() {
	server_stalls >stalls.json
	assert_equal "$(jq length stalls.json)" 1
	assert_matches "$(jq -r '.[0].stack | join(";")' stalls.json)" ';serve;slow_command;'
	assert_within "$(jq '.[0].duration_ns / 1000 | floor' stalls.json)" "$(measured slow)" 10 \
		"$(jq '.[0].queued_ns / 1000 | floor' stalls.json)"
}

@test "one slow request is found among thousands, by following the summary" {
	require_tool jq
	require_kernel_perf
	build_workload slow_request
	flamerec record -q -- ./slow_request compute >measured
	assert_one_stall
	flamerec report >said
	follow '(flamerec report --view stalls) +# slow_request seems to have stalled'
	assert_matches "$(<out)" 'slow_request/[0-9]+ for .* running'
	assert_matches "$(<out)" 'serve > .*poll'
	local key
	for key in $(flamerec report --view stalls --format json |
		jq -r 'del(.schema, .view, .recording, .warnings, .stalls[].thread[]) | paths | last | strings' | sort -u); do
		grep -qF "\`$key\`" "$ROOT/docs/stalls.md" || fail "the key $key is not documented"
	done
}

@test "an ordinary user finds a request that slept" {
	require_tool jq
	require_nobody
	build_workload slow_request
	as_nobody flamerec record -q -- ./slow_request sleep >measured
	server_stalls >stalls.json
	assert_equal "$(jq length stalls.json)" 1
	assert_matches "$(jq -r '.[0].stack | join(";")' stalls.json)" ';slow_command;'
	local blocked
	blocked=$(jq '.[0].blocked_ns / 1000 | floor' stalls.json)
	assert_at_least "$blocked" 135000
	assert_at_most "$blocked" "$(measured slow)"
}

@test "a steady server has no stall, for all its slow start and end" {
	require_tool jq
	require_kernel_perf
	build_workload slow_request
	flamerec record -q -- ./slow_request steady >measured
	assert_equal "$(server_stalls)" '[]'
	refute_matches "$(flamerec report --only-pid "$(measured server)" 2>&1)" 'view stalls'
}

@test "totals of waits cannot show stalls, and the message says how to record what can" {
	require_perf
	echo 'Tracing off-CPU time (us) of all threads by user + kernel stack.' >offcputime.txt
	printf '    schedule\n    read\n    -                app (12)\n        5000\n\n' >>offcputime.txt
	run flamerec report --view stalls offcputime.txt
	assert_status 1
	echo "$output" >said
	follow 'does not say when threads ran; record that with: (.*)' true
	assert_matches "$(flamerec report --view stalls 2>&1)" 'No stalls'
}
