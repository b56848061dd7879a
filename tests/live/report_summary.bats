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
