# shellcheck shell=dash disable=SC2154,SC2016 # `run` sets $output; inner shells expand the rest.
# record --own-cgroup. It changes the machine's cgroups, so it is never run on the host.

on_host() {
	build_workload brief_tasks
	build_workload waiter -O1
}

CGROUPS=/sys/fs/cgroup

# enter NAME: moves the test into a new cgroup, $home, which has the controllers for limits.
enter() {
	echo +cpu +memory >$CGROUPS/cgroup.subtree_control
	home=$CGROUPS/$1
	mkdir "$home"
	echo $$ >"$home/cgroup.procs"
}

# The least that a recording can do, since an emulated CPU is slow.
QUICK='--own-cgroup -q -F 50 --call-graph none --no-sched'

record_quickly() {
	# shellcheck disable=SC2086
	flamerec record $QUICK "$@"
}

has_no_cgroup_below() {
	[ -z "$(find "$home" -mindepth 1 -type d)" ]
}

assert_is_back() {
	assert_equal "$(cat "/proc/$1/cgroup")" "$(cat /proc/self/cgroup)"
	refute_matches "$(cat "/proc/$1/status")" '^State:.Z'
}

# A script that leaves a process asleep in cgroups of its own making, and its id in `sleeper`.
NEST='inner=/sys/fs/cgroup$(sed -n "s/^0:://p" /proc/self/cgroup)/a/b; mkdir -p $inner
	sleep 100 >/dev/null 2>&1 & echo $! >$inner/cgroup.procs; echo $! >sleeper'

test_keeps_the_commands_status_and_limits_and_leaves_nothing() {
	enter limited
	echo 900M >"$home/memory.max"
	run record_quickly -- sh -c "cat /proc/self/cgroup; $NEST; exit 7"
	assert_status 7
	assert_matches "$output" '^0::/limited/flamerec-'
	assert_matches "$output" 'keeps its limits \(memory.max is 943718400\).*leave out --own-cgroup'
	refute_matches "$output" 'another cgroup'
	has_no_cgroup_below
	assert_is_back "$(cat sleeper)"
	assert_equal "$(cat "$home/cgroup.subtree_control")" ''
	assert_equal "$(pidof cgroup-keeper)" ''
}

test_removes_the_cgroup_after_the_recorders_process_group_is_killed() {
	enter killed
	# shellcheck disable=SC2086
	setsid flamerec record $QUICK -- setsid sh -c "$NEST; echo \$\$ >command; exec sleep 100" &
	wait_until test -s command
	kill -KILL -$!
	wait_until has_no_cgroup_below
	assert_is_back "$(cat command)"
	assert_is_back "$(cat sleeper)"
}

# An emulated process takes some milliseconds, so the period is longer too. With a clock of its own,
# none would live to its first sample.
test_samples_processes_briefer_than_the_period_and_no_bystander() {
	enter brief
	nice sh -c 'while :; do sleep 0.01; done' &
	flamerec record --own-cgroup -q -F 50 --call-graph fp --no-sched -- ./brief_tasks processes 60
	kill $!
	flamerec collapse --pid >folded
	assert_at_least "$(cut -d ';' -f 1 folded | sort -u | wc -l)" 3
	assert_equal "$(weight '^brief_tasks-' folded)" "$(total_weight folded)"
}

test_has_waits_wakers_and_counts_from_the_exec_on() {
	enter waits
	flamerec record --own-cgroup -q -F 50 --call-graph dwarf,4K --wakers --count page-faults -- ./waiter wake
	flamerec collapse --wakers --no-inline >all
	refute_matches "$(cat all)" 'flamerec|keeper'
	# A thread that was preempted has no waker, and on a busy host that can be a long wait.
	grep '^sleeper;.*await_bytes' all | grep -v '\[runnable\] [0-9]*$' >folded
	assert_share ';--;.*;ring_bell;wake;main;.*;waiter$' folded 90
	assert_matches "$(flamerec report --view counters)" '^ *[1-9][0-9]+ .* page-faults$'
}

# The kernel calls the probed function for each copy that it makes of a software event.
test_no_event_is_inherited() {
	enter inherited
	mkdir trace
	mount -t tracefs none trace
	trap 'echo 0 >trace/events/kprobes/enable; : >trace/kprobe_events; umount trace' EXIT
	echo 'p:copied perf_swevent_init' >trace/kprobe_events
	echo 1 >trace/events/kprobes/enable
	set -- --count page-faults -- sh -c 'cat trace/kprobe_profile; ./brief_tasks threads 5 >/dev/null; cat trace/kprobe_profile'
	record_quickly "$@" >own
	flamerec record -q -F 50 --call-graph none --no-sched "$@" >inherited
	assert_equal "$(awk '{ copies = $2 - copies } END { print NR, copies }' own)" '2 0'
	assert_at_least "$(awk '{ copies = $2 - copies } END { print copies }' inherited)" 5
}

test_warns_of_a_process_that_leaves_the_cgroup() {
	enter left
	run record_quickly -- sh -c "sh -c 'echo \$\$ >$home/cgroup.procs'; true"
	assert_matches "$output" '1 process moved to another cgroup.*leave out --own-cgroup'
}

test_says_how_to_get_a_cgroup() {
	enter refused
	run as_nobody flamerec record --own-cgroup -- touch ran
	assert_status 125
	assert_matches "$output" "cannot make a cgroup for the command in $home .*use sudo, with --user"
	run unshare -m sh -c "mount -o remount,bind,ro $CGROUPS && flamerec record $QUICK -- touch ran ||
		umount $CGROUPS && flamerec record $QUICK -- touch ran"
	assert_matches "$output" "Read-only.*'mount -o remount,rw'"
	assert_matches "$output" "not mounted; run 'mount -t cgroup2 none $CGROUPS'"
	[ ! -e ran ]
	[ ! -e flamerec.frec ]
	run unshare -m sh -ec "umount $CGROUPS; mount -t cgroup2 none $CGROUPS
		mount -o remount,bind,ro $CGROUPS; mount -o remount,rw $CGROUPS
		flamerec record $QUICK --user nobody -- id -un"
	assert_equal "$output" nobody
	has_no_cgroup_below
}

test_goes_with_no_other_target() {
	for target in -a -G/ -p1 -t1; do
		run flamerec-record --own-cgroup "$target" -- true
		assert_status 125
		assert_matches "$output" 'cannot go with -p, -t, -G or -a'
	done
}
