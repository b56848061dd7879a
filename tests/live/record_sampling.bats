# What is sampled and how often, and what the recorder does with less than it would like.
# shellcheck disable=SC2016 # Inner shells expand what is in single quotes.
# shellcheck disable=SC2154 # `run` and record.bash set variables.
load helpers
load record

setup() {
	common_setup
	require_perf
	build_workload service
}

# Runs "service pair" to its end: 300 ms of CPU time in spin_long, and 100 ms in spin_short.
PAIR=(sh -c 'rm -f ready; ./service pair & until [ -e ready ]; do sleep 0.01; done
	kill -USR1 $!; wait $!')

# assert_pair_samples COUNT: that many in spin_long.
assert_pair_samples() {
	flamerec-collapse --no-inline >folded
	assert_weight '^long;.*spin_long' folded "$1" 20 3
}

require_paranoid_2() {
	require_nobody
	[[ $(</proc/sys/kernel/perf_event_paranoid) == 2 ]] || skip "needs perf_event_paranoid=2"
}

@test "-F, -c and -e set the rate and the event" {
	flamerec-record -- "${PAIR[@]}"
	assert_pair_samples 300
	flamerec-record -F 200 -- "${PAIR[@]}"
	assert_pair_samples 60
	flamerec-record -e task-clock:u -c 2000000 -- "${PAIR[@]}"
	assert_pair_samples 150
}

@test "--call-graph none keeps only the leaf, and fp needs no stack copy" {
	flamerec-record --call-graph none -- "${PAIR[@]}"
	assert_weight '^long;spin_long$' <(flamerec-collapse --no-inline) 300 25
	build_workload service -fno-omit-frame-pointer
	flamerec-record --call-graph fp -- "${PAIR[@]}"
	assert_pair_samples 300
}

@test "--no-sched records samples and no waits" {
	flamerec-record --no-sched -- "${PAIR[@]}"
	assert_pair_samples 300
	run flamerec-collapse --off-cpu
	assert_status 1
}

@test "stacks lost at the very end are counted, and add up with the rest" {
	require_kernel_perf
	printf '6.0\n%s\n' "$(uname -r)" | sort -CV || skip "needs PERF_FORMAT_LOST"
	mkfifo fifo
	start_recorder --no-sched -m 256K -- sh -c 'read -r line <fifo; "$@"; : >finished' - "${PAIR[@]}"
	kill -STOP "$recorder"
	echo >fifo
	wait_until test -e finished
	kill -CONT "$recorder"
	await_recorder 0
	local lost kept
	lost=$(sed -n 's/,//g; s/.*lost \([0-9]*\) stacks.*raise -m.*/\1/p' recorder.log)
	kept=$(sed -n 's/,//g; s/^flamerec: \([0-9]*\) sample.*/\1/p' recorder.log)
	assert_at_least "$lost" 200
	assert_within "$((lost + kept))" 410 20
}

@test "a program whose exec and mappings were lost gets its names back" {
	require_tool taskset
	mkfifo fifo
	local cpu
	cpu=$(awk '/^Cpus_allowed_list/ { print $2 + 0 }' /proc/self/status)
	# Each new name is a record, and these are more than the light ring holds.
	start_recorder -m 4M -- taskset -c "$cpu" sh -c 'echo $$ >pid; read -r line <fifo
		for i in $(seq 20000); do printf x; done >/proc/self/comm; exec ./service pair'
	kill -STOP "$recorder"
	echo >fifo
	wait_until test -e ready
	kill -CONT "$recorder"
	kill -USR1 "$(<pid)"
	await_recorder 0
	assert_matches "$(cat recorder.log)" 'lost .* map records'
	assert_at_least "$(flamerec-collapse --wall | weight '^service;.*;main;')" 1
	assert_pair_samples 300
}

@test "tracefs need not be mounted, and is not left so" {
	require_kernel_perf
	require_mount_namespace
	unshare -m sh -ec 'mount -t tmpfs none /sys/kernel; cat /proc/self/mountinfo >before
		flamerec-record -- sh -c "sleep 0.1; cat /proc/self/mountinfo >during"
		cat /proc/self/mountinfo >after'
	diff before during
	diff before after
	assert_at_least "$(flamerec-collapse --off-cpu | weight '^sleep;.*;\[sleeping\]$')" 95000
}

@test "with no way to tracefs, waits still have their stacks and their kinds" {
	require_kernel_perf
	require_tool setpriv
	require_mount_namespace
	run unshare -m sh -ec 'mount -t tmpfs none /sys/kernel
		exec setpriv --bounding-set -sys_admin flamerec-record -- sleep 0.1'
	assert_status 0
	assert_matches "$output" 'sched_switch is out of reach'
	assert_at_least "$(flamerec-collapse --off-cpu | weight 'nanosleep.*schedule;\[sleeping\]$')" 95000
}

@test "an ordinary user gets user stacks, and one line on the rest" {
	require_paranoid_2
	run --separate-stderr as_nobody flamerec-record -q -- "${PAIR[@]}"
	assert_status 0
	assert_matches "$stderr" 'without kernel stacks.*perf_event_paranoid is 2.*sudo'
	assert_equal "$(grep -c 'paranoid' <<<"$stderr")" 1
	assert_pair_samples 300
}

@test "rings shrink to fit 'ulimit -l 64', and a sleep keeps its stack" {
	require_paranoid_2
	as_lone_user prlimit --memlock=65536 flamerec-record -- sleep 0.4
	assert_at_least "$(flamerec-collapse --off-cpu | weight '^sleep;.*nanosleep')" 380000
}

@test "another user's process is refused, with the reason" {
	require_nobody
	start_service pair
	run as_nobody flamerec-record -p "$service"
	assert_status 125
	assert_matches "$output" "task $service: it belongs to another user.*sudo"
}

@test "inside a PID namespace, threads and wakers keep their names" {
	require_kernel_perf
	unshare -pf --mount-proc true || skip "needs a PID namespace"
	unshare -pf --mount-proc flamerec-record --wakers -- "${PAIR[@]}"
	assert_pair_samples 300
	unshare -pf --mount-proc flamerec-record --wakers -- sh -c '{
		until grep -qs "(head) S" /proc/[0-9]*/stat; do sleep 0.01; done
		sleep 0.3; env echo; } | head -n 1'
	assert_at_least "$(flamerec-collapse --wakers | weight '^head;.*;--;.*;echo$')" 200000
}
