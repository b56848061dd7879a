#!/usr/bin/env bats
# Comparing recordings: --diff, --normalize and --fail-above.
# shellcheck disable=SC2154 # `run` sets $stderr.

load helpers

# The verdicts are statistical, so fresh recordings would now and then rightly give another.
setup() {
	common_setup
	local name
	for name in base again slower lighter; do
		cp "$RECORDINGS/jobs-$name.frec" "$name.frec"
	done
}

@test "two runs of one program show nothing significant" {
	require_tool jq
	flamerec report --diff base.frec again.frec -o diff.json
	assert_equal "$(jq -c '[.significant_count, .worst]' diff.json)" '[0,null]'
	assert_matches "$(flamerec report --diff base.frec again.frec)" '^(Nothing changed|No function stands out)'
	flamerec collapse --diff base.frec again.frec --normalize --fail-above 0 >/dev/null
}

@test "a function made 30% slower is named first, and fails --fail-above" {
	require_tool jq
	run --separate-stderr flamerec report --diff base.frec slower.frec --normalize --fail-above 10 -o diff.json
	assert_status 3
	assert_matches "$stderr" 'regression: compress grew by'
	assert_equal "$(jq -r '[.worst, .by_self[0], .by_total[0] | .name] | join(" ")' diff.json)" \
		'compress compress compress'
	# From a third of the whole to 1.3 parts in 3.3.
	assert_within "$(jq .worst.change_percent diff.json)" 18.2 0 6
	assert_matches "$(flamerec report --diff base.frec slower.frec --normalize)" '^Grew most: compress, '
	flamerec report --diff base.frec slower.frec --normalize --fail-above 50 >/dev/null
	run flamerec collapse --diff base.frec slower.frec --normalize --fail-above 10
	assert_status 3
}

@test "folded lines have each side's own weights, under one name" {
	flamerec collapse --diff base.frec slower.frec >both
	assert_equal "$(total_weight both)" "$(flamerec collapse slower.frec | total_weight)"
	assert_equal "$(sed 's/ [0-9]*$//' both | total_weight)" "$(flamerec collapse base.frec | total_weight)"
	assert_matches "$(cat both)" '^jobs-slower;.*;compress [1-9][0-9]* [1-9][0-9]*$'
}

@test "what vanished is shown in text and in the flame graph" {
	assert_matches "$(flamerec report --diff base.frec lighter.frec)" ' gone +shrank .* checksum$'
	local flag
	for flag in --inverted --reverse; do
		flamerec report --diff base.frec lighter.frec $flag -o diff.svg
		assert_matches "$(grep -A1 '<title>checksum$' diff.svg)" '\(gone\), shrank'
	done
}

@test "the base is never overwritten, and a view that cannot compare is a wrong call" {
	run flamerec collapse --diff base.frec again.frec -o base.frec
	assert_status 1
	cmp base.frec "$RECORDINGS/jobs-base.frec"
	local call
	for call in '--diff base.frec --view threads' '--diff base.frec -o out.frec' '--view diff' --normalize; do
		# shellcheck disable=SC2086 # Each is several words.
		run flamerec report $call again.frec
		assert_status 2
	done
}
