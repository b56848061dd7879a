#!/usr/bin/env bats
# What the recorder gives up when its events cost too much to inherit, and what survives that.

load helpers

prepare() {
	build_workload new_threads
	build_workload wait_kinds
	build_workload -o many_cpus.so many_cpus -shared -fPIC
	# after_threads EVENTS COMMAND...: creates threads, and runs the command once its parent, the
	# recorder, is down to so many events on each of 16 CPUs. Each also has three rings, and a
	# probe of each tracepoint stays open.
	cat >after_threads <<'END'
#!/bin/sh -e
./new_threads 100 >/dev/null
tries=0
until [ $(($(find "/proc/$PPID/fd" -lname '*perf_event*' 2>/dev/null | wc -l) / 16 - 3)) -eq "$1" ]; do
	[ $((tries += 1)) -lt 600 ]
	sleep 0.05
done
shift
exec "$@"
END
	chmod +x after_threads
}

record_with_16_cpus() {
	(($(getconf _NPROCESSORS_CONF) <= 16)) || skip "needs at most 16 CPUs"
	MANY_CPUS=16 LD_PRELOAD=$PWD/many_cpus.so flamerec-record -q -m 4M "$@"
}

# The states that were taken from the names of kernel functions.
inferred_states() {
	flamerec report --view events --format json --limit 1 |
		jq '[.tallies[] | select(.name == "guess.wait_state").count] | add // 0'
}

assert_kinds_of_wait() {
	flamerec collapse --off-cpu --no-inline --unit ns >folded
	assert_at_least "$(wc -l <measured)" 18
	while read -r function state; do
		assert_matches "$(grep ";$function;" folded)" "^wait_kinds;_start;.*;\\[$state\\] "
	done <measured
}

# Where the kernel hides its names, the kind of a short wait cannot be inferred.
require_kernel_names() {
	grep -qv '^0000000000000000 ' /proc/kallsyms || skip "the kernel's addresses are hidden"
}

@test "a program with few tasks keeps the tracepoint, and no kind of wait is inferred" {
	require_kernel_perf
	prepare
	flamerec record -q -- ./wait_kinds >measured
	assert_kinds_of_wait
	(($(getconf _NPROCESSORS_CONF) <= 32)) || skip "so many CPUs make even these tasks costly"
	assert_equal "$(inferred_states)" 0
}

@test "with many CPUs, a new task soon inherits three events on each, and waits keep their kinds" {
	require_kernel_perf
	require_kernel_names
	prepare
	record_with_16_cpus -- ./after_threads 3 ./wait_kinds >measured
	assert_kinds_of_wait
	assert_at_least "$(inferred_states)" 20
}

@test "after that, a storm is still subsampled, and its time adds up" {
	require_kernel_perf
	require_tool taskset
	prepare
	build_workload waiter -O1
	local cpu
	cpu=$(awk '/^Cpus_allowed_list/ { print $2 + 0 }' /proc/self/status)
	record_with_16_cpus -- nice -n -10 ./after_threads 3 taskset -c "$cpu" ./waiter storm >measured 2>said
	if ! grep -q thinned said && (($(measured switch_rate) < 25000)); then
		skip "the machine is too busy to raise a storm"
	fi
	assert_matches "$(<said)" thinned
	flamerec collapse --off-cpu --no-inline >folded
	assert_weight '^napper;' folded "$(measured napper)" 5
	grep ';odd_trip;' folded
	grep ';even_trip;' folded
	assert_weight ';short_sleeps;' folded "$(measured short_sleeps)" 10
}

@test "the tracepoint is kept when the user samples the software event for switches" {
	require_kernel_perf
	prepare
	record_with_16_cpus -e cpu-clock,context-switches -- \
		sh -c './new_threads 100 >/dev/null; exec ./wait_kinds' >measured
	assert_kinds_of_wait
	assert_equal "$(inferred_states)" 0
}

@test "wakers survive that too" {
	require_kernel_perf
	prepare
	build_workload waiter -O1
	record_with_16_cpus --wakers -- ./after_threads 6 ./waiter wake >measured
	flamerec collapse --wakers --no-inline | grep '^sleeper;.*await_bytes' |
		grep -v '\[runnable\] [0-9]*$' >folded
	assert_share ';--;.*;ring_bell;wake;main;.*;waiter$' folded 95
}
