#!/usr/bin/env bats
# What the recorder suggests, followed to its result. Root stands in for sudo. Advice that needs a
# sysctl, a cgroup or the whole machine is followed in tests/guest/advice.sh.
# shellcheck disable=SC2016 # Inner shells expand what is in single quotes.
# shellcheck disable=SC2154 # record.bash sets variables.

load helpers
load advice
load record

setup() {
	common_setup
	require_perf
}

@test "the next command shows what was recorded" {
	succeed flamerec record -o "it's.frec" -- "${MOMENT[@]}"
	follow 'next: (.*)'
	assert_matches "$(<out)" '^Running'
	succeed flamerec record --no-samples --count page-faults -- true
	follow 'next: (.*)'
	assert_matches "$(<out)" page-faults
	succeed flamerec record -F 1 -- sleep 0.05
	follow 'next: (.*)'
	assert_matches "$(<out)" '^Waiting'
	succeed flamerec record --rotate 1h -o 'my app.frec' -- "${MOMENT[@]}"
	follow 'next: (.*)'
	assert_matches "$(<out)" '^Running'
}

@test "a wrong call leads to a right one" {
	hear flamerec record --count 100000 -- true
	follow_flags 'write (-c .*)' flamerec-record -- true
	hear flamerec record -e default -- true
	follow_flags 'write (--count .*)' flamerec-record -- true
	hear flamerec record -I 1s -- true
	follow_flags 'add (--count) EVENTS' flamerec-record page-faults -I 1s -- true
	hear flamerec record --no-samples --no-sched -- true
	follow_flags 'add (--count) EVENTS' flamerec-record page-faults --no-samples --no-sched -- true
	hear flamerec record --wakers=some -- true
	follow_flags 'write (--wakers) or' flamerec-record -- true
	hear flamerec record --keep 2 -- true
	follow_flags 'needs (--rotate) or --last' flamerec-record 1h --keep 2 -- true
	succeed flamerec record --last 1h --keep 2 -- true
	hear flamerec record -m big -- true
	succeed flamerec record -m "$(advised 'write it like ([^ ]*) or')" -- true
	hear flamerec record -e cpu-clok -- true
	succeed flamerec record -e "$(advised "did you mean '(.*)'")" -- true
	hear flamerec record -e zzzzzzzzzz -- true
	follow "'(flamerec record --list-events)'"
	assert_matches "$(<out)" page-faults
	hear flamerec record -C 60000 -- true
	succeed flamerec record -C "$(<"$(advised '(/sys/[^ ]*) lists them')")" -- true

	hear flamerec record -q -D 1m -- "${MOMENT[@]}"
	assert_said 'shorten -D'
	succeed flamerec record -D 1ms -- sh -c 'sleep 0.1; exec "$@"' sh "${MOMENT[@]}"
	assert_folded '^sh;'
}

@test "an output that is refused leads to one that works" {
	mkdir DIR
	hear flamerec record --rotate 1h -o - -- true
	succeed flamerec record --rotate 1h -o "$(advised 'a name such as (.*)')" -- true
	assert_finished DIR/app-*Z.frec
	ln -s target link
	hear flamerec record -o link -- true
	follow_flags 'name the file itself, or use (.*)' flamerec-record -- true
	cp out piped
	assert_finished piped
	local output
	for output in DIR missing/a.frec; do
		hear flamerec record -o $output -- true
		assert_said 'name (a|another) file with -o'
	done
	succeed flamerec record -o target -- true
	assert_finished target

	require_tool script
	script -qec 'flamerec record -o - -- true' /dev/null </dev/null | tr -d '\r' >said
	follow_flags 'or use (-o FILE)' flamerec-record -- true
	assert_finished FILE
}

@test "an event that cannot be sampled here leads to one that can" {
	hear flamerec record -e cycles -- true
	grep -q 'no counter for it' said || skip "needs a machine with no PMU"
	assert_said 'leave out -e to sample cpu-clock'
	follow "see '(.*)'"
	assert_matches "$(<out)" cpu-clock
}

@test "an event that can only be counted leads to its count" {
	require_kernel_perf
	[[ -e /sys/bus/event_source/devices/msr/events/tsc ]] || skip "needs the msr PMU"
	hear flamerec record -e msr/tsc/ -- true
	follow_flags '; (--count .*) may still count it' flamerec-record -- true
	succeed flamerec report --view counters
	assert_matches "$(<out)" '[1-9].*msr/tsc|msr/tsc.*[1-9]'
}

@test "a full ring is mended by each of the three remedies" {
	require_kernel_perf
	printf '6.0\n%s\n' "$(uname -r)" | sort -CV || skip "needs PERF_FORMAT_LOST"
	build_workload deep_buffers
	local work='./deep_buffers >measured' smaller
	record_stalled "$work" -m 4M -F 1400
	smaller=$(advised 'full ring; raise -m, lower -F, or copy less with --call-graph (.*)')
	assert_matches "$(flamerec collapse 2>&1)" 'were lost.*record with a larger -m'
	record_stalled "$work" -m 32M -F 1400
	refute_said 'full ring'
	record_stalled "$work" -m 4M -F 99
	refute_said 'full ring'
	record_stalled "$work" -m 4M -F 1400 --call-graph "$smaller"
	refute_said 'full ring'
	record_stalled "$work" -m 256K --call-graph dwarf,8K
	assert_said 'full ring; raise -m, or lower -F$'
}

stay_on_one_cpu() {
	taskset -cp "$(awk '/^Cpus_allowed_list/ { print $2 + 0 }' /proc/self/status)" $BASHPID >out
}

@test "lost switch, fork or map records are kept by a larger ring" {
	require_root
	require_tool taskset
	# Each new name is a record, and these are more than one CPU's smallest light ring holds.
	local renaming='for i in $(seq 20000); do printf x; done >/proc/self/comm'
	stay_on_one_cpu
	record_stalled "$renaming; sleep 0" -F 99 -m 4M
	assert_said 'map records to a full ring.*; raise -m'
	assert_matches "$(flamerec collapse 2>&1)" 'maps or forks were lost.*record with a larger -m'
	record_stalled "$renaming; sleep 0" -F 99 -m 32M
	refute_said 'full ring'
}

# Prints how many stacks the recorder said that it lost.
stacks_lost() {
	sed -nE 's/.*lost (at least )?([0-9,]+) stacks.*/\2/p' said | tr -d , | grep . || echo 0
}

@test "a recorder that is crowded out loses less once the crowd is nice, or as root" {
	require_nobody
	require_tool taskset
	(($(nice) == 0)) || skip "needs to be run without nice"
	build_workload crowd -pthread
	stay_on_one_cpu
	# At this rate the ring holds 8 ms, which is far less than one turn of all the threads.
	local record=(flamerec record -m 512K -F 4000 --no-sched) work=(./crowd 60 10000) lost prefix
	succeed as_nobody "${record[@]}" -- "${work[@]}"
	lost=$(stacks_lost)
	((lost >= 200)) || skip "the scheduler let the recorder keep up"
	read -ra prefix < <(advised "for a CPU beside the target's 61 threads; start those with '(.*)', or use sudo")
	succeed as_nobody "${record[@]}" -- "${prefix[@]}" "${work[@]}"
	assert_at_most "$(stacks_lost)" $((lost / 2))
	succeed "${record[@]}" -o root.frec -- "${work[@]}"
	assert_at_most "$(stacks_lost)" $((lost / 2))
	succeed nice "${record[@]}" -o root.frec -- "${work[@]}"
	assert_said "'nice -n 19', and the recorder without nice or chrt"
}

@test "a program that was gone before the recorder could open it is named from a folder" {
	build_workload deep_buffers -Wl,--build-id
	mkdir kept
	record_stalled './deep_buffers >measured; mv deep_buffers kept'
	hear flamerec collapse
	refute_matches "$(<out)" ';bottom'
	follow_flags 'gone by then.*give --symfs or (--debug-dir) a folder' flamerec-collapse kept
	assert_matches "$(<out)" ';bottom'
}

@test "small rings lead to larger ones" {
	succeed flamerec record -m 64K -- true
	assert_said 'since a ring is only .*; raise -m'
	succeed flamerec record -m 4M -- true
	refute_said 'may be truncated'

	require_nobody
	succeed as_lone_user prlimit --memlock=0 flamerec-record -o user.frec -m 1M -- true
	assert_said "do not fit the lock limit.*use sudo, or raise 'ulimit -l'"
	succeed prlimit --memlock=0 flamerec-record -m 1M -- true
	refute_said 'lock limit'
	local enough=$((4 * $(getconf _NPROCESSORS_CONF) << 20))
	prlimit --memlock=$enough true || skip "needs the right to raise 'ulimit -l'"
	(ulimit -l $((enough >> 10)) && succeed as_lone_user flamerec-record -o user.frec -m 1M -- true)
	refute_said 'lock limit'
}

@test "the advised limit on descriptors is enough to attach" {
	start_service idle 100
	local limit=$((64 + 3 * $(getconf _NPROCESSORS_CONF))) round unable_to_raise=()
	((EUID != 0)) || unable_to_raise=(setpriv --bounding-set -sys_resource)
	for round in 1 2 3; do
		hear prlimit --nofile="$limit" "${unable_to_raise[@]}" flamerec-record -p "$service" -d 10ms
		((round > 1)) || assert_said '102 threads takes'
		grep -q 'ulimit -n' said || break
		limit=$(advised "'ulimit -n ([0-9]+)'")
	done
	refute_said ulimit
	assert_folded '^sleeper;' --wall
}

@test "whichever step runs out of descriptors, a higher limit gets past it" {
	local limit=12 unable_to_raise=()
	((EUID != 0)) || unable_to_raise=(setpriv --bounding-set -sys_resource)
	until prlimit --nofile=$limit "${unable_to_raise[@]}" flamerec-record --count default -- true 2>said; do
		assert_said "raise 'ulimit -n'"
		limit=$((limit * 3 / 2))
	done
	assert_at_least $limit 13
	assert_folded '^true' --wall
}

@test "a container is told each capability that it lacks" {
	require_kernel_perf
	require_mount_namespace
	(($(</proc/sys/kernel/perf_event_paranoid) >= 2)) || skip "needs perf_event_paranoid=2"
	# As in a container, tracefs is not mounted.
	local contained=(unshare --mount sh -ec 'mount -t tmpfs none /sys/kernel; exec "$@"' sh setpriv)
	hear "${contained[@]}" --bounding-set -perfmon,-sys_admin flamerec-record -- sleep 0.01
	assert_said 'give the container CAP_PERFMON'
	succeed "${contained[@]}" --bounding-set -sys_admin flamerec-record -- sleep 0.01
	assert_said 'show as \[blocked\].*give the container CAP_SYS_ADMIN'
	assert_folded '^sleep;.*schedule' --off-cpu
	succeed "${contained[@]}" flamerec-record -- sleep 0.01
	assert_folded '^sleep;.*schedule' --off-cpu --state sleeping
	refute_said container
}

@test "descendants that were left out are recorded with the advised flag" {
	build_workload family
	background ./family settled >workers
	local parent=$!
	wait_until test -e ready
	succeed flamerec record -p "$parent" -d 10ms
	follow_flags 'add (--tree) to record' flamerec-record -p "$parent" -d 10ms
	refute_said 'leaves out'
	assert_equal "$(flamerec collapse --wall --pid | cut -d ';' -f 1 | sort -u | wc -l)" 3
}

@test "what an ordinary user is told to use sudo for, root gets" {
	require_kernel_perf
	require_nobody
	start_service idle 1
	hear as_nobody flamerec-record -o user.frec -p "$service" -d 10ms
	assert_said 'another user.*use sudo'
	succeed flamerec record -p "$service" -d 10ms

	hear as_nobody flamerec-record -o user.frec --user root -- true
	assert_said 'only root can run a command as root; use sudo'
	succeed flamerec record --user nobody -- id -u
	assert_equal "$(<out)" "$NOBODY"

	hear as_nobody flamerec-record -o user.frec -e sched:sched_switch -- sleep 0.01
	assert_said 'cannot sample sched:sched_switch.*use sudo'
	succeed flamerec record -e sched:sched_switch -- sleep 0.01
	assert_folded '^sleep;.*schedule' --event sched:sched_switch
	hear as_nobody flamerec-record -o user.frec --count sched:sched_switch -- sleep 0.01
	assert_said 'sched:sched_switch is not permitted.*use sudo'
	succeed flamerec record --count sched:sched_switch -- sleep 0.01
	refute_said 'not permitted'

	build_workload waiter -O1
	hear as_nobody flamerec-record -o user.frec -- ./waiter hide
	assert_said 'could not be read.*which sudo gives'
	succeed flamerec record -- ./waiter hide
	assert_folded '^waiter;.*;main;.*nanosleep' --off-cpu

	cp "$(type -P sleep)" unreadable
	chmod 711 unreadable
	hear as_nobody flamerec-record -o user.frec -- ./unreadable 0.05
	assert_said 'put sudo before flamerec'
	succeed flamerec record -- ./unreadable 0.05
	assert_folded '^unreadable;.*nanosleep' --off-cpu
}

@test "another namespace's /proc is mended by the advised mount" {
	require_kernel_perf
	require_mount_namespace
	unshare --pid --fork true || skip "needs PID namespaces"
	hear unshare --mount --pid --fork flamerec-record -- sleep 0.05
	assert_said "as 'unshare --mount-proc' does"
	local mount
	mount=$(advised "mount this one's with '(.*)'")
	succeed unshare --mount --pid --fork sh -ec "$mount; exec flamerec-record -- sleep 0.05"
	refute_said /proc
	assert_folded '^sleep;.*nanosleep' --off-cpu
	succeed unshare --pid --fork --mount-proc flamerec-record -- sleep 0.05
	refute_said /proc
}

@test "a sandbox that refuses perf events leads to recording outside it" {
	(($(</proc/sys/kernel/perf_event_paranoid) <= 2)) || skip "needs perf_event_paranoid=2"
	build_workload confine
	hear ./confine ENOSYS flamerec-record -- sleep 0.01
	assert_said 'has no perf_event_open; record on the host'
	hear ./confine EPERM flamerec-record -- sleep 0.01
	assert_said 'seccomp filter refuses.*record it from the host'
	hear ./confine EACCES flamerec-record -- sleep 0.01
	assert_said 'security module is in the way, so record as root on the host'
	succeed flamerec record -- ./confine EPERM sleep 0.01
	assert_folded '^sleep;' --wall
}

@test "samples that were all lost are kept by the advised rings" {
	require_kernel_perf
	require_tool taskset
	printf '6.0\n%s\n' "$(uname -r)" | sort -CV || skip "needs PERF_FORMAT_LOST"
	stay_on_one_cpu
	# Page faults (config 2) fill the ring long before the clock's first sample.
	record_stalled "env true; env true; ${MOMENT[2]}" -m 64K -F 25 \
		-e cpu-clock -e software/config=2,period=1/
	hear flamerec collapse --event cpu-clock
	follow 'all the samples .* were lost.*: (flamerec .*)' "${MOMENT[@]}"
	assert_folded '^sh;'
	refute_said lost
}
