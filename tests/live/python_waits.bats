# Waits are under the Python functions that made them.

load helpers
load python

WAITERS=(take_nap take_lock read_socket reap_child block_loop)

setup() {
	python_setup
	require_tool jq
}

# cause_of FUNCTION: that of the heaviest place with this function in it, other than the run queue.
cause_of() {
	jq -r --arg name "$1 (waits.py)" \
		'first(.places[] | select(.cause != "cpu" and (.where | contains($name))) | .cause)' sched.json
}

# The time for which want_gil slept, as opposed to queueing for a CPU.
gil_wait_us() {
	python_chains --off-cpu --state sleeping | weight ';want_gil$'
}

# A wait for the GIL is a row of sleeps of 5 ms, and without privileges each needs a snapshot. An
# ordinary user's recorder cannot raise its own priority, so other tests must not keep it from a CPU.
# One sleep is about 1% of this much waiting.
allow_for_snapshots() {
	renice -n -19 -p "$BASHPID" >/dev/null || skip "needs a higher priority"
}

# Priority does not reach beyond a cgroup, and the recorder queues about as much as its target. The
# sleeps that it misses meanwhile have no stack, so the 5% can be judged only where there is little of it.
assert_unprivileged_gil_wait() {
	python_chains --off-cpu --comm gil >waited
	assert_at_least "$(weight '^gil(;.*;timed;want_gil)?$' waited)" "$(calculate "0.95 * $(measured want_gil)")"
	assert_at_least "$(weight ';timed;want_gil$' waited)" "$(($(measured want_gil) / 4))"
	(($(measured want_gil_queued) * 30 < $(measured want_gil))) ||
		skip "the machine is too busy for snapshots of 5 ms waits"
	assert_unprivileged_waits want_gil
}

@test "each kind of wait has its callers and its cause, and a wait for the GIL names the holder" {
	require_kernel_perf
	record_python --wakers -- waits.py
	assert_waits "${WAITERS[@]}" want_gil
	assert_weight ';handler\.<locals>\.handle_request;timed;block_loop$|;handle_request;timed;block_loop$' \
		waited "$(measured block_loop)" 5

	flamerec report --view sched --limit 0 --format json >sched.json
	assert_equal "$(cause_of take_nap) $(cause_of read_socket) $(cause_of reap_child)" 'timer network child'
	assert_equal "$(cause_of want_gil) $(cause_of take_lock)" 'gil lock'

	flamerec collapse --wakers --no-inline >woken
	grep ';take_lock (waits.py);.*;--;' woken >lock
	assert_share ';--;.*;release_later \(waits\.py\);.*;releaser$' lock 90
	# Most of a wait for the GIL ends by a timeout, so the holder is more than its waker.
	jq '[.gil_holders[] | select(.comm == "holder")]' sched.json >held.json
	assert_at_least "$(jq 'map(.ns) | add / 1000' held.json)" "$(calculate "0.9 * $(gil_wait_us)")"
	assert_equal "$(jq -r '.[0].where' held.json)" 'spin (measure.py)'

	# The coroutine that awaits holds up no thread, and the report says so.
	assert_at_most "$(weight 'await_timer' waited)" 100000
	assert_equal "$(flamerec report --format json | jq .waiting.has_event_loop)" true
	assert_matches "$(flamerec report)" '\<await\>'
}

@test "the same waits as an ordinary user" {
	require_nobody
	allow_for_snapshots
	AS=as_nobody record_python waits.py
	assert_unprivileged_waits "${WAITERS[@]}"
	assert_unprivileged_gil_wait
}

@test "the same waits after attaching" {
	require_kernel_perf
	attach_to_python waits.py
	assert_waits "${WAITERS[@]}" want_gil
}

@test "an ordinary user who attaches gets the waits too" {
	require_attach_as_nobody
	allow_for_snapshots
	AS=as_nobody attach_to_python waits.py sleep gil handler
	assert_unprivileged_waits take_nap block_loop
	assert_unprivileged_gil_wait
}
