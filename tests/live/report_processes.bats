#!/usr/bin/env bats
# --view processes and the summary's pointers for a run of several processes.

load helpers
load advice

# The sleeps live for long enough that the recorder reads their lines. Each shell prints its pid.
# shellcheck disable=SC2016 # The inner shell expands it.
SCRIPT=(sh -c 'sleep 0.2; env sh -c "echo inner \$\$; echo outer $$; sleep 0.1; :"; :')

@test "the summary leads to the tree of processes, and that to their command lines" {
	require_tool jq
	require_perf
	flamerec record -q -- "${SCRIPT[@]}" >measured
	flamerec report >said
	follow '(flamerec report --view processes) +#'
	assert_matches "$(<out)" '^4 processes'
	assert_matches "$(<out)" ' sh  \[was env\]'
	assert_equal "$(flamerec report --view processes --format json | jq -c '[.processes[].argv] | unique')" '[null]'

	cp out said
	follow 'record with: (.*)' "${SCRIPT[@]}"
	cp out measured
	flamerec report --view processes -o tree.json
	assert_equal "$(jq -c '[.processes[] | [.depth, .comm]]' tree.json)" \
		'[[0,"sh"],[1,"sleep"],[1,"sh"],[2,"sleep"]]'
	assert_equal "$(jq -c '.processes[2] | [.pid, .parent_pid]' tree.json)" "[$(measured inner),$(measured outer)]"
	assert_equal "$(jq -c '.processes[0] | [.started_earlier, .unfinished, .earlier]' tree.json)" '[false,false,[]]'
	assert_equal "$(jq -c '.processes[1].argv' tree.json)" '["sleep","0.2"]'
	assert_at_least "$(jq '.processes[1].duration_ns' tree.json)" 200000000
	assert_at_least "$(jq '.processes[1].critical_path_ns' tree.json)" 200000000
	assert_within "$(jq '[.processes[].running_ns] | add' tree.json)" \
		"$(flamerec report --view threads --format json | jq '[.threads[].running_ns] | add')" 0
}

@test "the summary leads to the critical path of several processes, and not of one thread" {
	require_perf
	flamerec record -q -- "${SCRIPT[@]}" >measured
	flamerec report --time 1ms, >said
	follow '(flamerec report --view path --time 1ms,) +#'
	assert_matches "$(<out)" 'sleep'
	flamerec record -q -- "${MOMENT[@]}"
	refute_matches "$(flamerec report 2>&1)" 'view (path|processes|stalls)'
}

@test "folded stacks have no processes, and the message says how to record some" {
	require_perf
	echo 'app;main 1' >app.folded
	run flamerec report --view processes app.folded
	assert_status 1
	echo "$output" >said
	follow 'record that with: (.*)' true
	assert_matches "$(flamerec report --view processes 2>&1)" '1 process'
}
