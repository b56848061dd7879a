# What a Python programmer sees, and what must never be in the file.

load helpers
load python

export SECRET=Zq7-private-words-Xk9
SLOW='(Report\.)?find_duplicates \(one_slow\.py'

setup() {
	python_setup
}

# line_of TEXT: the number of the line in one_slow.py that ends with it.
line_of() {
	grep -n -e "$1\$" one_slow.py | cut -d : -f 1
}

assert_secrets_absent() {
	zstd -dc flamerec.frec >plain
	# That the function's name is found shows that the search could have found the secrets.
	grep -aq find_duplicates plain
	run -1 grep -ac -e "${SECRET:0:8}" -e "${SECRET:8:8}" -e 7f3a91c2 -e 5be04d17 -e 4c1d88e0 \
		-e GLOBAL_SECRET -e by_secret plain flamerec.frec
}

@test "the summary names the slow function first, without the evaluator, and --lines finds its lines" {
	require_tool jq
	record_python one_slow.py
	flamerec report >summary 2>said
	assert_matches "$(grep -A 1 -m 1 'FUNCTION$' summary | tail -n 1)" "$SLOW\)"
	refute_matches "$(cat summary said)" '-X perf|dbgsym|-dbg'

	flamerec report --view top --limit 0 --format json >top.json
	assert_matches "$(jq -r '.functions[0].name' top.json)" "^$SLOW\)\$"
	assert_at_least "$(jq '.functions[0].self_percent' top.json)" 60
	# It stays only in the rare stack whose Python functions could not be read.
	assert_at_most "$(jq '[0, (.functions[] | select(.name == "_PyEval_EvalFrameDefault") |
		.total_percent)] | max' top.json)" 2
	assert_matches "$(flamerec report --view top --runtime-frames show)" _PyEval_EvalFrameDefault
	assert_matches "$(flamerec collapse)" _PyEval_EvalFrameDefault

	flamerec collapse --lines | grep -E ";$SLOW" >lines
	assert_share ";main \(one_slow\.py:$(line_of 'find_duplicates(GLOBAL_SECRET)')\);" lines 95
	assert_share ";$SLOW:($(line_of '# hot')|$(line_of '# warm'))\)" lines 90
	assert_within "$(share ";$SLOW:$(line_of '# hot')\)" lines)" 75 0 15
	flamerec collapse --lines --off-cpu >lines
	assert_at_least "$(weight ";$SLOW:$(line_of 'sleep(0.1)')\)" lines)" 95000
}

@test "no value, constant, docstring or variable's name is in the file" {
	require_tool zstd
	record_python one_slow.py
	assert_secrets_absent
}

@test "nor do they get there through the snapshots that an ordinary user takes" {
	require_tool zstd
	require_nobody
	AS=as_nobody record_python one_slow.py
	assert_at_least "$(flamerec collapse --off-cpu | weight ";$SLOW\);")" 20000
	assert_secrets_absent
}
