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

# advised PATTERN: prints what the group of that basic regex matches in $output.
advised() {
	echo "$output" | sed -n "s/.*$1.*/\\1/p" | grep .
}

# assert_folded PATTERN WEIGHT_FLAG: about flamerec.frec.
assert_folded() {
	run flamerec collapse --no-inline "$2"
	assert_status 0
	assert_matches "$output" "$1"
}

make_cgroup() {
	echo +cpu >/sys/fs/cgroup/cgroup.subtree_control
	mkdir "/sys/fs/cgroup/$1"
}

# in_cgroup NAME SCRIPT FLAG...: records a new cgroup, in which that shell script runs.
in_cgroup() {
	local name="$1" script="$2"
	shift 2
	make_cgroup "$name"
	flamerec record -q "$@" -G "$name" -- sh -c "echo \$\$ >/sys/fs/cgroup/$name/cgroup.procs; $script"
}

# shellcheck source=/dev/null
. "$1"
"$2"
