# What the recorder says when it cannot get Python's frames.
# shellcheck disable=SC2154 # python_setup sets $python.

load helpers
load advice
load python

SPIN='import measure; measure.spin(40)'
NAMED=';<module> \(<string>\);spin \(measure\.py\)'

setup() {
	python_setup
}

@test "with --call-graph fp, Python is told the method that finds its functions" {
	hear flamerec-record -q --call-graph fp -- "$python" -c "$SPIN"
	follow_flags "Python's functions .* missing; record with (.*)" flamerec-record -- "$python" -c "$SPIN"
	refute_said Python
	assert_folded "$NAMED" --no-inline --runtime-frames hide
}

@test "a Python that may not be read keeps its C frames, and root gets its functions" {
	require_nobody
	# PR_SET_DUMPABLE, 0
	local command=("$python" -c "import ctypes; ctypes.CDLL(None).prctl(4, 0, 0, 0, 0); $SPIN")
	succeed as_nobody flamerec-record -q -- "${command[@]}"
	assert_said 'a Python could not be read.*which sudo gives'
	assert_folded ';_PyEval_EvalFrameDefault' --no-inline
	assert_said 'a Python could not be read'
	refute_matches "$(<out)" 'spin \('

	succeed flamerec-record -q -o root.frec -- "${command[@]}"
	refute_said Python
	assert_folded "$NAMED" --no-inline --runtime-frames hide root.frec
}
