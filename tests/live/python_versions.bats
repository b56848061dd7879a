# Every supported Python has its functions in the stacks, and any other keeps its C frames.
# shellcheck disable=SC2154 # python_setup and use_python set $python.

load helpers
load python

setup() {
	python_setup
}

# check_version VERSION
check_version() {
	local scenes=(sleep gil) waiters=(take_nap want_gil) names=qualified
	use_python "$1"
	[[ $1 != 3.10 ]] || names=bare
	# A free-threaded build has no GIL. python_waits.bats has an ordinary user's waits for it.
	[[ $1 != *t && $EUID == 0 ]] || scenes=(sleep) waiters=(take_nap)
	# shellcheck disable=SC2016 # The inner shell expands them.
	ahead flamerec-record -q -- sh -ec '"$0" call_graph.py 40; "$0" turns.py pairs; "$0" waits.py "$@"' \
		"$python" "${scenes[@]}" >measured
	assert_call_graph 500 $names
	assert_callback_in_place
	assert_pairs_possible pairs only
	assert_both_halves 90
	if ((EUID == 0)); then
		assert_waits "${waiters[@]}"
	else
		assert_unprivileged_waits "${waiters[@]}"
	fi
}

@test "Python 3.10" {
	check_version 3.10
}

@test "Python 3.11" {
	check_version 3.11
}

@test "Python 3.12" {
	check_version 3.12
}

@test "Python 3.13" {
	check_version 3.13
}

@test "Python 3.13, free-threaded" {
	check_version 3.13t
}

@test "Python 3.14" {
	check_version 3.14
}

@test "Python 3.14, free-threaded" {
	check_version 3.14t
}

# check_unknown VERSION
check_unknown() {
	use_python "$1"
	record_python call_graph.py 10
	flamerec collapse --no-inline --comm methods,generators,callback >folded 2>said
	assert_share ';Py_RunMain;.*;_PyEval_EvalFrameDefault' folded 90
	refute_matches "$(<folded)" '\.py\)'
	assert_matches "$(<said)" "Python.* ${1/./\\.}|Python 3\.10 (to|or)"
}

@test "Python 3.9 is too old: it keeps its C frames, and a warning says why" {
	check_unknown 3.9
}

@test "Python 3.15 is too new: it keeps its C frames, and a warning says why" {
	check_unknown 3.15
}

@test "with -X perf, each function is there once" {
	use_python 3.13
	# shellcheck disable=SC2016 # The inner shell expands them.
	ahead flamerec-record -q -- sh -c 'echo $$ >pid; exec "$0" -X perf call_graph.py 30' "$python"
	# That the map names the function shows that the trampolines were in use.
	grep -q py::leaf "/tmp/perf-$(<pid).map"
	rm "/tmp/perf-$(<pid).map"
	assert_call_graph 400
	# A trampoline's frame may stand in for a function that was not read, but never beside it.
	flamerec collapse --no-inline >folded
	assert_equal "$(weight 'py::[^;]*;_PyEval_EvalFrameDefault;[^;]*\.py\)' folded)" 0
	assert_equal "$(weight 'py::main:.*;main \(' folded)" 0
	assert_at_most "$(share 'py::[^;]*call_graph' folded)" 1
}
