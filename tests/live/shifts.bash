# Shared by the tests that record tests/workloads/shifts.c, whose figures go to the file `measured`.

setup() {
	common_setup
	require_perf
	require_tool jq
	build_workload shifts -O1
}

teardown() {
	: >stop
	common_teardown
}

# start_shifts: runs it on its own, and sets $target.
start_shifts() {
	rm -f ready stop
	background ./shifts >measured
	target=$!
	wait_until test -s ready
}

# start_on_shifts FLAG...: runs it under a recorder, and sets $recorder.
start_on_shifts() {
	rm -f ready stop
	background flamerec-record "$@" -- ./shifts >measured 2>recorder.log
	# shellcheck disable=SC2034 # The tests read it.
	recorder=$!
	wait_until test -s ready
}

# The page faults of the running workload, which grow by 100 in each of its rounds.
faults_so_far() {
	cut -d ' ' -f 10 "/proc/$(<ready)/stat"
}

has_faulted() {
	(($(faults_so_far) >= $1))
}

# await_rounds COUNT: returns once the workload has done that many more, of at least 30 ms each.
await_rounds() {
	wait_until has_faulted $(($(faults_so_far) + 100 * ($1 + 1)))
}

# It is still running, and ends by itself when asked.
assert_target_unharmed() {
	assert_equal "$(cat measured)" ''
	: >stop
	wait "$target"
	assert_at_least "$(measured rounds)" 1
}

now_us() {
	echo "${EPOCHREALTIME//[!0-9]/}"
}

# duration_us FILE...
duration_us() {
	flamerec-report --format json "$@" 2>/dev/null | jq '.recording.duration_ns / 1000 | floor'
}

# lasts_at_least MICROSECONDS FILE
lasts_at_least() {
	local duration
	duration=$(duration_us "$2")
	((${duration:-0} >= $1))
}

# counter NAME FILE...
counter() {
	flamerec-report --view counters --format json "${@:2}" |
		jq --arg name "$1" '.counters[] | select(.name == $name) | .value'
}

# has_files COUNT GLOB: at least that many.
has_files() {
	(($(compgen -G "$2" | wc -l) >= $1))
}

# assert_named FILE [SLACK]: without the program, it names the work, and a wait that lasts all through it.
assert_named() {
	mv shifts elsewhere
	flamerec-collapse --wall "$1" >folded 2>warnings
	mv elsewhere shifts
	assert_at_least "$(weight ';main;late_work' folded)" 1
	assert_weight ';stay_parked;' folded "$(duration_us "$1")" 1 "${2:-0}"
}

# assert_stands_alone FILE
assert_stands_alone() {
	assert_finished "$1"
	assert_named "$1"
}

# in_small_disk SIZE SCRIPT: runs it with the folder `disk` on a file system of that size, and
# leaves what it put there in the folder `saved`.
in_small_disk() {
	require_mount_namespace
	mkdir disk
	run unshare --mount bash -c \
		"mount -t tmpfs -o size=$1 none disk || exit; $2; ended=\$?; cp -a disk saved; exit \$ended"
}
