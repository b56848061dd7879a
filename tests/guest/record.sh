# shellcheck shell=dash disable=SC2154 # `run` sets $output.
# What the recorder does that must not be tried on the host: whole machines, cgroups, CPU hotplug,
# and the settings that restrict it.

on_host() {
	build_workload service -DROUNDS_A_MS=5
}

start_service() {
	rm -f ready
	"$@" >/dev/null &
	service=$!
	wait_until test -e ready
}

# An emulated CPU is slow, so it is sampled less often and with smaller copies.
start_recorder() {
	rm -f flamerec.frec
	flamerec record -F 250 --call-graph dwarf,8K "$@" &
	recorder=$!
	wait_until test -s flamerec.frec
}

has_grown_past() {
	[ "$(wc -c <flamerec.frec)" -gt "$1" ]
}

# The recorder drains its rings before it writes a chunk, so by then it has seen what came before.
await_next_chunk() {
	wait_until has_grown_past "$(wc -c <flamerec.frec)"
}

run_service() {
	kill -USR1 "$service"
	wait "$service"
}

stop_recorder() {
	kill -TERM "$recorder"
	wait "$recorder"
}

fold() {
	flamerec collapse --strict --no-inline "$@" >folded
}

# "service pair" spins for 300 ms in spin_long. A guest misses samples while its host is busy, so
# this goes by the running time that they stand for.
assert_long_spin() {
	fold --wall
	assert_at_least "$(weight '^long;[^[]*;spin_long[^[]*$' folded)" 225000
}

set_cpu_1() {
	echo "$1" >/sys/devices/system/cpu/cpu1/online
}

test_names_the_setting_at_paranoid_3() {
	chmod a+rwx .
	run as_nobody flamerec record -- touch ran
	assert_status 125
	assert_matches "$output" 'perf_event_paranoid is 3.*sudo sysctl kernel.perf_event_paranoid=2'
	[ ! -e ran ]
	[ ! -e flamerec.frec ]
	set_sysctl kernel.perf_event_paranoid 2
	as_nobody flamerec record -- true
	run as_nobody flamerec record -a -d 1
	assert_status 125
	assert_matches "$output" 'whole machine: kernel.perf_event_paranoid is 2.*paranoid=0'
}

test_keeps_user_stacks_when_kernel_addresses_are_hidden() {
	set_sysctl kernel.kptr_restrict 2
	start_service ./service idle 0
	start_recorder -p "$service"
	run_service
	wait "$recorder"
	fold --off-cpu
	assert_share '^service;[^[]*;main;.*\[kernel\]' folded 5
	assert_matches "$(flamerec report 2>&1)" kptr_restrict
}

test_lowers_the_rate_to_the_kernels_limit() {
	set_sysctl kernel.perf_cpu_time_max_percent 99 # at 0 the rate cannot be set
	set_sysctl kernel.perf_event_max_sample_rate 500
	run flamerec record -- true
	set_sysctl kernel.perf_event_max_sample_rate 100000
	set_sysctl kernel.perf_cpu_time_max_percent 0
	assert_status 0
	assert_matches "$output" 'only 500 Hz.*perf_event_max_sample_rate'
}

test_sees_timers_and_outsiders_with_all_wakers() {
	flamerec record --wakers=all -- sleep 0.3
	fold --wakers
	assert_at_least "$(weight '^sleep;.*;--;.*hrtimer.*\[interrupt\]$' folded)" 285000

	start_service ./service idle 0
	start_recorder --wakers=all -p "$service"
	kill -USR1 "$service"
	wait "$recorder"
	fold --wakers
	assert_at_least "$(weight '^service;.*;--;.*;sh$' folded)" 1
	refute_matches "$(cat folded)" '^sh;'
}

# Snapshots have a budget of time, so a slow guest takes a while to reach every sleeping thread.
has_sleepers_stack() {
	flamerec collapse --no-inline --off-cpu 2>/dev/null | grep '^sleeper;.*sleep_soundly' >/dev/null
}

test_records_the_whole_machine() {
	start_service ./service idle 1
	start_service ./service pair
	start_recorder -a
	run_service
	wait_until has_sleepers_stack
	stop_recorder
	assert_long_spin
	refute_matches "$(cat folded)" '^swapper'
	fold --off-cpu
	assert_at_least "$(weight '^sleeper;.*sleep_soundly' folded)" 300000
}

# The kernel writes an exit record for such a program as it starts.
test_names_a_program_that_its_user_may_not_read() {
	chmod a+rwx .
	cp service secret
	chmod 711 secret
	for flag in -q --no-sched; do
		start_recorder -a "$flag"
		start_service as_nobody ./secret pair
		await_next_chunk
		kill -USR1 "$(pidof secret)"
		wait "$service"
		stop_recorder
		fold
		grep '^long;' folded >long
		assert_share ';spin_long' long 80
	done
}

test_records_a_cgroup_until_it_is_empty() {
	echo +cpu >/sys/fs/cgroup/cgroup.subtree_control
	mkdir -p /sys/fs/cgroup/shop/till
	start_service ./service late 2
	local outsider="$service"
	start_service ./service pair
	echo "$service" >/sys/fs/cgroup/shop/till/cgroup.procs
	start_recorder -G shop
	kill -USR1 "$outsider"
	run_service
	wait "$recorder"
	assert_long_spin
	fold --wall
	refute_matches "$(cat folded)" '^late;'
}

test_names_a_process_that_is_moved_into_the_cgroup() {
	echo +cpu >/sys/fs/cgroup/cgroup.subtree_control
	mkdir -p /sys/fs/cgroup/empty
	start_service ./service pair
	start_recorder -G /sys/fs/cgroup/empty
	echo "$service" >/sys/fs/cgroup/empty/cgroup.procs
	run_service
	wait "$recorder"
	assert_long_spin
	run flamerec record -G missing
	assert_status 125
	assert_matches "$output" "no v2 cgroup 'missing'"
}

test_restricts_the_machine_to_some_cpus() {
	start_service taskset 1 ./service late 2
	local elsewhere="$service"
	start_service taskset 2 ./service pair
	start_recorder -a -C 1
	kill -USR1 "$elsewhere"
	run_service
	stop_recorder
	assert_long_spin
	refute_matches "$(cat folded)" 'spin_late'
}

test_follows_a_process_onto_a_cpu_that_was_offline() {
	set_cpu_1 0
	run flamerec record -C 1 -- true
	assert_status 125
	assert_matches "$output" 'none of those CPUs is online'
	start_service ./service pair
	start_recorder -p "$service"
	set_cpu_1 1
	for task in /proc/"$service"/task/*; do
		taskset -p 2 "${task##*/}"
	done
	run_service
	wait "$recorder"
	assert_long_spin
}

reports_lost_timing() {
	flamerec report --view events 2>/dev/null | sed -n '/LOST/,+3p' | grep '^ *timing ' >/dev/null
}

test_reopens_a_cpu_that_went_and_came_back() {
	start_recorder -a
	kill -STOP "$recorder" # so that it never sees the CPU offline
	set_cpu_1 0
	set_cpu_1 1
	kill -CONT "$recorder"
	wait_until reports_lost_timing
	start_service taskset 2 ./service pair
	run_service
	stop_recorder
	assert_long_spin
	reports_lost_timing
}

test_keeps_labels_when_pid_max_is_raised() {
	set_sysctl kernel.pid_max 32768
	start_service ./service late 3
	start_recorder -p "$service"
	set_sysctl kernel.pid_max 4194304
	echo 4000000 >/proc/sys/kernel/ns_last_pid
	run_service
	wait "$recorder"
	fold --wall --tid
	assert_at_least "$(weight "^late-$service/400000[1-9];[^[]*;spin_late[^[]*\$" folded)" 100000
}

# The recorder may start a thread just as the command starts, so the first id is not known beforehand.
test_keeps_apart_the_processes_that_get_one_id() {
	set_sysctl kernel.pid_max 4194304
	ln -s /bin/busybox sleep
	cp service second
	# shellcheck disable=SC2016 # The recorded shell expands these.
	flamerec record -F 250 --call-graph dwarf,8K -- sh -c '
		echo 3999999 >/proc/sys/kernel/ns_last_pid; ./sleep 0.4 &
		echo $! >first; wait
		echo $(($! - 1)) >/proc/sys/kernel/ns_last_pid; ./second idle 0 &
		until [ -e ready ]; do :; done; kill -USR1 $!; wait'
	fold --wall --tid
	id=$(cat first)
	assert_at_least "$id" 4000000
	assert_at_least "$(weight "^sleep-$id/$id;.*nanosleep" folded)" 380000
	assert_at_least "$(weight "^second-$id/$id;[^[]*;main;" folded)" 90000
	refute_matches "$(cat folded)" '^sleep-.*conduct'
}
