#!/usr/bin/env bats
# What `report --view sched` and the summary say about waits whose story is known.

load helpers

setup() {
	common_setup
	require_tool jq
	build_workload wait_scenes
}

# sched FILTER: applies a jq filter to the sched view.
sched() {
	flamerec report --view sched --format json --limit 0 | jq -r "$1"
}

heaviest_cause() {
	sched "first(.places[] | select(.comm == \"$1\" and .cause != \"cpu\")).cause"
}

@test "a chain of three threads is reported in order" {
	require_kernel_perf
	flamerec record -q --wakers -- ./wait_scenes chain
	local wait='first(.worst_waits[] | select(.thread.comm == "first" and .cause == "lock"))'
	assert_equal "$(sched "$wait | [., .chain[] | .thread.comm + \":\" + .cause] | join(\" \")")" \
		'first:lock second:lock third:timer'
	assert_matches "$(sched "$wait.where")" '^want_outer > .*pthread_mutex_lock'
	assert_matches "$(sched "$wait.waker.where")" '^hold_outer_want_inner > '
	assert_equal "$(sched 'first(.waits_for[] | select(.thread.comm == "second")).waker.comm')" third

	run flamerec report --view sched
	assert_matches "${output//$'\n'/ }" \
		'first/[0-9]+ waited.* woken by second/.* itself waiting.* woken by third/.* itself waiting.*timer'
}

@test "a timer-driven sleeper on a busy CPU is starved, with default flags" {
	require_perf
	[[ -r /proc/thread-self/schedstat ]] || skip "needs schedstat"
	local queued sleeper='.starved[] | select(.comm == "sleeper")'
	queued=$(flamerec record -q -- ./wait_scenes starved)
	# The recorder's readings cannot start with the thread, nor end with it.
	assert_within "$(sched "$sleeper.queued_ns")" "$queued" 25
	run flamerec report
	assert_matches "$output" 'starved of CPU'
	assert_matches "$output" 'sleeper/[0-9]+ queued for'
}

@test "the kernel's stacks give each wait its cause" {
	require_kernel_perf
	flamerec record -q -- ./wait_scenes causes
	for cause in timer lock pipe network poll child; do
		assert_equal "$(heaviest_cause "$cause")" "$cause"
	done
}

@test "without root, libc's frames give the causes" {
	require_nobody
	as_nobody flamerec record -q -- ./wait_scenes causes
	for cause in timer lock network poll child; do
		assert_equal "$(heaviest_cause "$cause")" "$cause"
	done
	assert_matches "$(heaviest_cause pipe)" '^(io|pipe)$'
}

@test "the walk-through's program waits where the walk-through says" {
	require_kernel_perf
	build_workload ledger
	flamerec record -q --wakers -d 1s -- ./ledger
	assert_matches "$(sched 'first(.places[] | select(.comm == "teller" and .cause == "lock")).where')" \
		'^post_payment > '
	assert_matches "$(sched '.waits_for[] | select(.waker.comm == "auditor").waker.where')" '^save_balance > '
}
