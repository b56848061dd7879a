# shellcheck shell=dash
# Usage: sh -e run_test.sh FILE FUNCTION
# Runs one test inside a guest, with the helpers below.

# shellcheck source=tests/support/assertions.sh
. /assertions.sh

skip() {
	echo "$*"
	exit 77
}

# set_sysctl NAME VALUE, such as kernel.perf_event_paranoid 2. See init for those that it restores.
set_sysctl() {
	sysctl -q -w "$1=$2"
}

as_nobody() {
	# shellcheck disable=SC2016 # The inner shell expands them.
	su nobody -c 'exec "$0" "$@"' -- "$@"
}

# run COMMAND...: sets $status, and $output to both of its outputs, as Bats does.
run() {
	status=0
	output=$("$@" 2>&1) || status=$?
}

assert_status() {
	[ "$status" -eq "$1" ] || fail "exit status $status, expected $1: $output"
}

# shellcheck source=/dev/null
. "$1"
"$2"
