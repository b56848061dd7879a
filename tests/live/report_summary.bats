#!/usr/bin/env bats
# What the summary says of real optimised code, and of weights that do not say what they measure.

load helpers

@test "optimised Rust is shown by its own functions, with inlined helpers under them" {
	require_perf
	require_tool rustc
	rustc --edition 2021 -O -g "$WORKLOADS/small_helpers.rs"
	flamerec record -q -- ./small_helpers
	run --separate-stderr flamerec report
	assert_matches "$(grep -A1 '  small_helpers::hash_all$' <<<"$output")" \
		'of which small_helpers::scramble \[inlined\]$'
	assert_matches "$(grep -A1 '  small_helpers::count_multiples$' <<<"$output")" 'of which .* \[inlined\]$'
	assert_matches "$output" 'Hot path: small_helpers::main .*small_helpers::(hash_all|count_multiples)'
}

@test "folded weights are not called running time or samples, in any view" {
	printf 'app;main;nap 900000\napp;main;work 30\n' >after.folded
	printf 'app;main;nap 500000\n' >before.folded
	local flags
	for flags in '--view top' '--view callers' '--view events' '--diff before.folded' '--format svg'; do
		# shellcheck disable=SC2086
		run flamerec report $flags after.folded
		assert_status 0
		refute_matches "$output" 'Running|[Ss]amples?[ ,]|SAMPLES'
	done
	assert_matches "$(flamerec report after.folded)" '^Weight: 900,030, in a unit that the input does not give$'
	refute_matches "$(flamerec report after.folded)" 'How far to trust'
	assert_matches "$(flamerec report --view threads after.folded)" ' WEIGHT '
}

@test "perf's text without periods is still samples" {
	printf 'app 12\n\t1fd4 spin (/app)\n\t1fd5 main (/app)\n\n' >script.txt
	assert_matches "$(flamerec report script.txt)" '^Running: 1 sample'
}

@test "the summary takes every weight, and a waker's stack owns no time" {
	local flags
	for flags in --on-cpu --off-cpu --wall --wakers '--event cpu-clock'; do
		# shellcheck disable=SC2086
		run flamerec report $flags "$BATS_TEST_DIRNAME/../data/format-1/x86_64-wakers.frec"
		assert_status 0
		assert_matches "$output" '^(Running|Waiting|Events): '
	done
	printf 'app;main;take;--;give;other 9\n' >wakers.folded
	assert_equal "$(flamerec report --format json wakers.folded | jq -r '.running | .own_functions[].name, .hot_path[].name')" $'take\ntake'
}

@test "samples of page faults are not called running time" {
	printf 'app 12 1.000001: 5 page-faults:\n\t1fd4 [unknown] (/app)\n\t1fd5 main (/app)\n\n' >script.txt
	run flamerec report script.txt
	assert_matches "$output" '^Events: .* of page-faults'
	refute_matches "$output" '[Rr]unning'
}

@test "the next steps keep the weight, the filters and the stacks' shape, and can be run" {
	cp "$BATS_TEST_DIRNAME/../data/format-1/x86_64-wakers.frec" flamerec.frec
	local flags command
	for flags in "--focus 'main|start' --hide wake --fold-recursion --no-inline" \
		"--comm 'w*' --cpu 0,1 --time 1500us,9s --grep 'a|e' --exclude zzz --no-idle" \
		'--wall --time 1ms, --state sleeping --min-wait 10us'; do
		eval "flamerec report $flags --format json" | jq -r '.next[].command | select(test("report"))' >commands
		assert_at_least "$(grep -cF -- "$flags" commands)" 2
		while read -r command; do
			eval "$command" >/dev/null
		done <commands
	done
	assert_matches "$(<commands)" '--view counters --time 1ms,$'
}

@test "a wait's state in folded lines is not one of the program's functions" {
	printf 'app;main;nap;[sleeping] 9\napp;main;work;[runnable] 2\napp;main;work 1\n' >wall.folded
	assert_equal "$(flamerec report --format json wall.folded |
		jq -r '.running.own_functions[] | "\(.name) \(.own) \(.helpers[].name)"')" \
		$'nap 9 [sleeping]\nwork 3 [runnable]'
}
