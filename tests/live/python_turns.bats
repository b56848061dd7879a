# The interpreter moves on after a sample, yet a stack must be of one instant.

load helpers
load python

setup() {
	python_setup
}

@test "functions of 50 us get their true shares, also beside one of 5 ms" {
	local name all='often|seldom|rare|lengthy'
	# With 6,000 samples, 3 points are over 4.5 standard deviations of any share.
	record_python -F 3999 -- turns.py shares
	python_chains --comm shares >chains
	assert_share ";($all)\$" chains 90
	grep -E ";($all) " chains >turns
	for name in ${all//|/ }; do
		assert_within "$(share ";$name\$" turns)" \
			"$(calculate "100 * $(measured "$name") / $(total_weight measured)")" 0 3
	done
}

@test "a C function is not put under a caller that never calls it, even through a shared helper" {
	record_python turns.py callers
	assert_pairs_possible callers via
}

@test "C calls of 5 ms have both halves, and a report keeps the C function" {
	require_tool jq
	record_python turns.py long_calls
	assert_pairs_possible long_calls long
	assert_both_halves 90
	flamerec report --view top --comm long_calls --format json >top.json
	assert_matches "$(jq -r '.functions[:2][].name' top.json)" crc32
	assert_matches "$(jq -r '.functions[].name' top.json)" '^long_crc \(turns\.py\)$'
}
