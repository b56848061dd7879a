# shellcheck shell=dash disable=SC2154,SC2016 # `run` sets $output; inner shells expand the rest.
# record --own-cgroup. It changes the machine's cgroups, so it is never run on the host. What it
# does for brief processes and for the cost of new ones is in advice.sh, with its refusals.

on_host() {
	build_workload waiter -O1
}

# enter NAME: moves the test into a new cgroup, $home, which can have limits.
enter() {
	echo +memory >/sys/fs/cgroup/cgroup.subtree_control
	home=/sys/fs/cgroup/$1
	mkdir "$home"
	echo $$ >"$home/cgroup.procs"
}

has_no_cgroup_below() {
	set -- "$home"/*/
	[ ! -d "$1" ]
}

assert_is_back() {
	assert_equal "$(cat "/proc/$1/cgroup")" "$(cat /proc/self/cgroup)"
	refute_matches "$(cat "/proc/$1/status")" '^State:.Z'
}

# A script that leaves a process asleep in cgroups of its own making, and its id in `asleep`.
NEST='read -r own </proc/self/cgroup; inner=/sys/fs/cgroup${own#0::}/a/b; mkdir -p $inner
	sleep 100 >/dev/null 2>&1 & echo $! >$inner/cgroup.procs; echo $! >asleep'

# One recording serves for all of this, since each takes seconds on an emulated CPU.
test_records_the_command_alone_and_leaves_nothing_behind() {
	enter limited
	echo 900M >"$home/memory.max"
	sh -c 'echo bystander >/proc/self/comm; mkfifo never; while :; do read -r -t 0.05 line <>never; done' &
	run flamerec record --own-cgroup -q -F 50 --call-graph dwarf,4K --wakers --count page-faults -- \
		sh -c "$NEST; echo \$own; ./waiter wake; (echo 0 >$home/cgroup.procs); exit 7"
	kill $!
	assert_status 7
	assert_matches "$output" '^0::/limited/flamerec-'
	assert_matches "$output" 'keeps its limits \(memory.max is 943718400\).*leave out --own-cgroup'
	assert_matches "$output" ' 1 process moved to another cgroup.*leave out --own-cgroup'

	has_no_cgroup_below
	assert_is_back "$(cat asleep)"
	assert_equal "$(cat "$home/cgroup.subtree_control")" ''
	assert_equal "$(pidof cgroup-keeper)" ''
	cp flamerec.frec /out/own_cgroup.frec
}

host_test_has_waits_wakers_and_counts_from_the_exec_on() {
	flamerec collapse --wakers --no-inline own_cgroup.frec >all
	# A thread that was preempted has no waker, and on a busy host that can be a long wait.
	grep '^sleeper;.*await_bytes' all | grep -v '\[runnable\] [0-9]*$' >folded
	assert_share ';--;.*;ring_bell;wake;main;.*;waiter$' folded 90
	assert_matches "$(flamerec report --view counters own_cgroup.frec)" '^ *[1-9][0-9,]+ .* page-faults$'
	flamerec collapse --wall own_cgroup.frec >wall
	assert_at_least "$(weight '^sh;' wall)" 1
	refute_matches "$(cat wall)" '^(bystander|flamerec|cgroup-keeper)'
}

test_removes_the_cgroup_after_the_recorders_process_group_is_killed() {
	enter killed
	setsid flamerec-record --own-cgroup -q -e cpu-clock:u -F 50 --call-graph none --no-sched -- \
		setsid sh -c "$NEST; echo \$\$ >command; exec sleep 100" &
	wait_until test -s command
	kill -KILL -$!
	wait_until has_no_cgroup_below
	assert_is_back "$(cat command)"
	assert_is_back "$(cat asleep)"
}
