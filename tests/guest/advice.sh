# shellcheck shell=dash disable=SC2154 # `run` sets $output and $status.
# guests: amd64
# Follows the advice that needs a sysctl, a cgroup or the whole machine.

on_host() {
	build_workload inlined_spin
	build_workload service
}

# An emulated CPU is slow, so it is sampled less often and with smaller copies.
record() {
	flamerec record -F 50 --call-graph dwarf,8K "$@"
}

# This comes first, since the kernel refuses only until a controller has once been enabled.
test_a_cgroup_can_be_recorded_once_a_controller_is_enabled() {
	mkdir /sys/fs/cgroup/bare
	run flamerec record -F 50 --call-graph none --no-sched -G bare -d 10ms
	[ "$status" != 0 ] || skip "needs a machine on which no controller was ever enabled"
	assert_matches "$output" "no controller be enabled in the root's cgroup.subtree_control"
	echo +cpu >/sys/fs/cgroup/cgroup.subtree_control
	flamerec record -q -F 50 --call-graph none --no-sched -G bare -d 10ms
}

test_the_advised_paranoid_level_is_enough() {
	chmod a+rwx .
	for flags in --no-sched --wakers -a; do
		run as_nobody flamerec record -F 99 "$flags" -- sleep 0.1
		local setting
		setting=$(advised "'sudo sysctl \\([^']*\\)'")
		set_sysctl "${setting%=*}" "${setting#*=}"
		run as_nobody flamerec record -F 99 "$flags" -- sleep 0.1
		assert_status 0
		refute_matches "$output" "sysctl $setting"
	done
}

test_kernel_names_come_with_the_advised_kptr_restrict() {
	set_sysctl kernel.kptr_restrict 2
	record -q -- sleep 0.1
	assert_folded 'as root with kernel.kptr_restrict at 0 or 1' --off-cpu
	set_sysctl kernel.kptr_restrict 1
	record -q -- sleep 0.1
	assert_folded 'do_nanosleep' --off-cpu
}

test_a_command_gets_its_own_cgroup_once_that_can_be_made() {
	echo +cpu >/sys/fs/cgroup/cgroup.subtree_control
	local record='flamerec-record --own-cgroup -q -e cpu-clock:u -F 50 --call-graph none --no-sched'
	run as_nobody flamerec-record --own-cgroup -- touch ran
	assert_status 125
	assert_matches "$output" 'cannot make a cgroup for the command .*use sudo, with --user'
	run unshare -m sh -c "umount /sys/fs/cgroup; $record -- touch ran
		mount -t cgroup2 none /sys/fs/cgroup; mount -o remount,bind,ro /sys/fs/cgroup; $record -- touch ran
		mount -o remount,rw /sys/fs/cgroup; $record --user nobody -- id -un"
	assert_matches "$output" "not mounted; run 'mount -t cgroup2 none /sys/fs/cgroup'"
	assert_matches "$output" "Read-only.*'mount -o remount,rw'"
	assert_matches "$output" '^nobody$'
	[ ! -e ran ]
}

test_without_its_own_cgroup_a_command_sees_its_limits_and_may_move() {
	make_cgroup quota
	echo 900000 >/sys/fs/cgroup/quota/cpu.max
	echo $$ >/sys/fs/cgroup/quota/cgroup.procs
	# shellcheck disable=SC2016 # The inner shell expands it.
	run flamerec-record -q -e cpu-clock:u -F 50 --call-graph none --no-sched -- sh -c '
		read -r own </proc/self/cgroup; cat "/sys/fs/cgroup${own#0::}/cpu.max"
		echo 0 >/sys/fs/cgroup/cgroup.procs'
	assert_equal "$output" '900000 100000'
}

test_a_program_that_the_kernel_stops_recording_is_seen_in_its_cgroup() {
	chmod a+rwx .
	cp inlined_spin secret
	chmod 711 secret
	run record --user nobody -- ./secret
	assert_matches "$output" 'record as root with -a or -G'
	in_cgroup secret 'su nobody -c ./secret' -F 50 --call-graph dwarf,8K
	assert_folded '^secret;' --wall
}

test_outside_wakers_come_with_the_advised_flag() {
	record -q --wakers -- sleep 0.2
	output=$(flamerec report --view sched 2>/dev/null | tr -s ' \n' ' ')
	$(advised "need '\\(flamerec record [^']*\\)'") -q -- sleep 0.2
	assert_folded '\[interrupt\]' --wakers
}

test_rings_fit_once_either_limit_on_locked_memory_is_raised() {
	chmod a+rwx .
	set_sysctl kernel.perf_event_paranoid 2
	set_sysctl kernel.perf_event_mlock_kb 0
	(ulimit -l 8192 && as_nobody flamerec record -F 99 -- true 2>/dev/null)
	ulimit -l 0
	run as_nobody flamerec record -F 99 -- true
	assert_matches "$output" 'smallest rings.*perf_event_mlock_kb.*raise either, or use sudo'
	flamerec record -q -F 99 -o root.frec -- true
	set_sysctl kernel.perf_event_mlock_kb 516
	as_nobody flamerec record -F 99 -- true 2>/dev/null
}

test_without_cgroups_a_process_is_recorded_by_its_id() {
	sleep 100 &
	run unshare -m sh -c 'umount /sys/fs/cgroup && flamerec record -G / -d 10ms'
	assert_matches "$output" 'not mounted; use -p instead'
	unshare -m sh -c "umount /sys/fs/cgroup && flamerec record -q -F 99 -p $! -d 100ms"
	assert_folded '^sleep' --wall
}

# start_service ARGUMENT...: sets $service to a process of nobody's, in the cgroup `service`.
start_service() {
	make_cgroup service
	sh -c "echo \$\$ >/sys/fs/cgroup/service/cgroup.procs; exec su nobody -c 'exec ./service $*'" &
	service=$!
	wait_until test -e ready
}

test_a_cgroup_takes_fewer_descriptors_than_its_threads() {
	set_sysctl kernel.perf_event_paranoid 0
	start_service idle 20
	ulimit -n 64
	run as_nobody flamerec record -F 50 -p "$service" -d 10ms
	assert_matches "$output" 'descriptors.*or use -G'
	run as_nobody flamerec record -F 50 -G misspelt -d 10ms
	assert_matches "$output" "a process's is after '0::' in /proc/PID/cgroup"
	run as_nobody flamerec record -F 50 -G "$(sed -n 's/^0:://p' "/proc/$service/cgroup")" -d 10ms
	assert_status 0
	refute_matches "$output" descriptors
	assert_folded '^sleeper' --wall
}

test_mappings_that_may_not_be_read_are_read_by_root() {
	set_sysctl kernel.perf_event_paranoid 0
	make_cgroup busy
	sh -c 'echo $$ >/sys/fs/cgroup/busy/cgroup.procs; : >ready; while :; do :; done' &
	wait_until test -e ready
	run as_nobody flamerec record -F 99 --call-graph fp --no-sched -G busy -d 200ms
	assert_matches "$output" 'mappings of 1 of the processes may not be read.*use sudo'
	run flamerec record -F 99 --call-graph fp --no-sched -G busy -d 200ms -o flamerec.frec
	refute_matches "$output" 'may not be read'
	assert_folded '^sh;.*busybox' --on-cpu
}

test_an_old_kernel_reads_a_group_for_a_cgroup_or_the_whole_machine() {
	set -- -F 50 --call-graph none --no-sched -e '{cpu-clock,page-faults}'
	run flamerec record "$@" -- true
	echo "$output" | grep -q 'cannot read a group' || skip "needs a kernel before 6.12"
	assert_matches "$output" 'as can -a and -G'
	for target in -a -G/; do
		run flamerec record "$@" "$target" -- ./inlined_spin
		refute_matches "$output" 'cannot read a group'
		assert_folded '^inlined_spin' --event=page-faults
	done
}
