# What the tests of Python's frames share.

# shellcheck source=scripts/lib/pythons.bash
source "$ROOT/scripts/lib/pythons.bash"
# shellcheck source=tests/support/python_checks.sh
source "$ROOT/tests/support/python_checks.sh"

export PYTHONDONTWRITEBYTECODE=1

# Copies the workloads to where any user can read them, and sets $python to the distribution's.
python_setup() {
	common_setup
	require_perf
	python=/usr/bin/python3
	require_tool "$python" setsid
	cp "$WORKLOADS"/python/*.py .
}

# use_python VERSION: sets $python to that one, such as 3.12 or 3.14t, or skips.
use_python() {
	python=$(CACHE=$CACHE_DIR python_of "$1") ||
		skip "needs Python $1: run scripts/install-deps peers where there is micromamba"
}

# ahead COMMAND...: runs it, through $AS if that is set, ahead of the machine's other work. Reads that
# wait for a CPU leave gaps, which are honest but are not what these tests measure. Where the kernel
# shares the CPUs among sessions first, the recorder's own priority cannot see to that.
ahead() {
	# While the recorder first opens the interpreter, every read is late and there is none to go by.
	export NOBODY WARM_UP_MS=200
	export -f as_nobody
	# shellcheck disable=SC2016 # The inner shell expands it.
	setsid -w bash -c '{ echo -15 >/proc/self/autogroup; } 2>/dev/null; "$@"' bash ${AS:+"$AS"} "$@"
}

# record_python [FLAG... --] ARGUMENT...: records $python.
record_python() {
	local flags=()
	if [[ $1 == -* && " $* " == *' -- '* ]]; then
		while [[ $1 != -- ]]; do
			flags+=("$1")
			shift
		done
		shift
	fi
	ahead flamerec-record -q "${flags[@]}" -- "$python" "$@" >measured
}

# attach_to_python SCRIPT ARGUMENT...: the same for a workload that is running, and asleep, before the
# recorder starts. It goes on once that sleep is in the recording, under its Python function.
attach_to_python() {
	local recorder
	mkfifo -m 666 gate
	# shellcheck disable=SC2016 # The inner shell expands them.
	background ahead sh -c 'echo $$ >pid; exec "$@" gated <gate' sh "$python" "$@" >measured
	exec 7>gate
	wait_until grep -qx gated "/proc/$(<pid)/comm"
	background ahead flamerec-record -q -p "$(<pid)" 7>&-
	recorder=$!
	wait_until has_stack ';await_recorder \(measure\.py\);' --off-cpu
	echo >&7
	wait "$recorder"
}

# An ordinary user can read a process that is not the reader's own descendant.
require_attach_as_nobody() {
	local yama=/proc/sys/kernel/yama/ptrace_scope
	require_nobody
	[[ ! -e $yama || $(<$yama) == 0 ]] || skip "needs Yama's ptrace_scope to be 0"
}
