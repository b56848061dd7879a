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

@test "a code object that takes a freed one's address does not get its name" {
	record_python reused_code.py
	assert_at_least "$(measured reused | wc -l)" 50
	python_chains --comm 'made_*' >chains
	# The first function at an address may be gone before the recorder has ever seen one there.
	awk -F '[; ]' 'FILENAME == "measured" { reused[$2]; next } {
		shown = NF > 2 && $(NF - 1) ~ /^made_/ ? $(NF - 1) : ""
		if (shown == $1)
			print "own;" $0
		else if (shown != "" && (shown < $1 || $1 in reused))
			print "other;" $0
	}' measured chains >verdicts
	assert_at_least "$(weight '^own;' verdicts)" 200
	refute_matches "$(grep '^other;' verdicts)" .
}
