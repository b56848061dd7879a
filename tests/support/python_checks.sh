# shellcheck shell=sh
# What recordings of tests/workloads/python must show. The live tests and the guest tests share this.
# Each check reads ./flamerec.frec, and some read the workload's own figures in ./measured.

# python_chains FLAG...: folded stacks with only the thread's name and the Python functions' names.
python_chains() {
	flamerec-collapse --no-inline "$@" | awk '{
		weight = $NF
		sub(/ [^ ]*$/, "")
		count = split($0, frames, ";")
		chain = frames[1]
		for (i = 2; i <= count; i++)
			if (sub(/ \([^()]*(\.py|>)\)$/, "", frames[i]))
				chain = chain ";" frames[i]
		sums[chain] += weight
	} END { for (chain in sums) print chain, sums[chain] }'
}

# The chains that call_graph.py promises, each after its thread's name.
promised_chains() {
	awk 'BEGIN {
		for (i = 0; i < 500; i++)
			levels = levels "descend;"
		print "methods;<module>;main;Shop.checkout;Shop.Basket.total;Shop.tax;leaf"
		print "generators;<module>;main;consume;relay;produce;leaf"
		print "coroutines;<module>;main;drive;serve;fetch;leaf"
		print "decorator;<module>;main;logged.<locals>.wrapper;decorated;leaf"
		print "callback;<module>;main;sort_by_key;key;leaf"
		print "recursion;<module>;main;" levels "leaf"
	}'
}

# assert_call_graph SAMPLES [bare]: call_graph.py has at least that many samples, and 99% of them have
# the exact chain. With "bare", names lack their qualifiers, as in Python 3.10.
assert_call_graph() {
	promised_chains >promised
	[ "${2:-}" != bare ] || sed -i 's/;[^;]*\./;/g' promised
	python_chains --unit samples --comm "$(cut -d ';' -f 1 promised | xargs | tr ' ' ,)" >chains
	# Time in the kernel that an ordinary user cannot sample is an estimate, and not a sample.
	flamerec-collapse --no-inline --unit samples | grep -F ';[unsampled kernel] ' >unsampled || :
	awk 'FILENAME == "promised" { promised[$0]; next }
		{ weight = $NF; sub(/ [^ ]*$/, ""); scene = $0; sub(/;.*/, "", scene) }
		FILENAME == "unsampled" { unsampled[scene] += weight; next }
		$0 == scene { weight -= unsampled[scene] }
		{ print scene ";" ($0 in promised ? "exact" : "wrong"), weight }' promised unsampled chains >verdicts
	assert_at_least "$(total_weight verdicts)" "$1"
	assert_share ';exact$' verdicts 99 ||
		fail "$(grep -vFf promised chains | sed -E 's/(descend;)+/descend...;/' | head -n 20)"
}

# The C function that calls a Python function back stands between the two Python frames.
assert_callback_in_place() {
	flamerec-collapse --no-inline --comm callback | grep -F ';leaf (' >folded
	assert_share ';sort_by_key \(call_graph\.py\);([^;]*;)+_PyEval_EvalFrameDefault;key \(call_graph\.py\);' \
		folded 95
}

# assert_pairs_possible SCENE PREFIX: in that scene of turns.py, crc32 is called only under PREFIX_crc
# and adler32 only under PREFIX_adler. At most 1% of the samples say otherwise. One whose Python
# frames are left out or have a gap says nothing.
assert_pairs_possible() {
	flamerec-collapse --no-inline --comm "$1" | awk -v prefix=";$2_" '{
		called = /;[a-z_]*crc32/ ? "crc" : /;[a-z_]*adler32/ ? "adler" : ""
		other = called == "crc" ? "adler" : "crc"
		if (called == "")
			verdict = "no_call"
		else if (index($0, prefix other " ("))
			verdict = "impossible"
		else if (index($0, prefix called " ("))
			verdict = "both_halves"
		else
			verdict = /\.py\)/ && !/\[gap\]/ ? "impossible" : "one_half"
		print verdict ";" $0
	}' >pairs
	assert_at_least "$(weight '^(impossible|both_halves|one_half);' pairs)" 100
	assert_at_most "$(share '^impossible;' pairs)" 1 || fail "$(grep ^impossible pairs | head)"
}

# assert_both_halves PERCENT: after assert_pairs_possible, of the samples that are in the C calls.
assert_both_halves() {
	grep -v '^no_call;' pairs >in_calls
	assert_share '^both_halves;' in_calls "$1"
}

measured_us() {
	awk -v name="$1" '$1 == name { print $2 }' measured
}

# assert_waits FUNCTION...: each of these in waits.py waited for within 5% of what it measured.
assert_waits() {
	python_chains --off-cpu >waited
	for waiter; do
		assert_weight ";<module>;play;.*;timed;$waiter\$" waited "$(measured_us "$waiter")" 5
	done
}

# assert_unprivileged_waits FUNCTION...: the same for an ordinary user, who gets no stack of a thread
# that was preempted. So the time in the run queue may be missing, and no other.
assert_unprivileged_waits() {
	python_chains --off-cpu >waited
	for waiter; do
		queued=$(measured_us "${waiter}_queued")
		assert_weight ";<module>;play;.*;timed;$waiter\$" waited \
			"$(($(measured_us "$waiter") - queued / 2))" 5 "$((queued / 2))"
	done
}
