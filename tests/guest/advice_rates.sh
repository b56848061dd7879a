# shellcheck shell=dash disable=SC2154 # `run` sets $output and $status.
# guests: arm64
# Follows the advice that depends on how long things take. This guest's clock counts instructions,
# so they take the same time however busy the host is.

on_host() {
	build_workload inlined_spin
	build_workload new_threads
}

# The kernel has 250 ticks a second, so at this limit it pauses at the third sample of a tick.
test_a_limited_rate_is_raised_or_kept_to() {
	set_sysctl kernel.perf_cpu_time_max_percent 99 # at 0 the rate cannot be set
	set_sysctl kernel.perf_event_max_sample_rate 750
	flamerec record -e cpu-clock -F 1000 -- true 2>limited
	flamerec record -e cpu-clock --call-graph none -c 400000 -- ./inlined_spin 2>throttled
	flamerec collapse 2>>throttled >/dev/null
	flamerec record -e cpu-clock --call-graph none -F 50 -- ./inlined_spin 2>lowered
	set_sysctl kernel.perf_event_max_sample_rate 100000
	set_sysctl kernel.perf_cpu_time_max_percent 0
	assert_matches "$(cat limited)" 'perf_event_max_sample_rate; raise it with sysctl'
	refute_matches "$(cat lowered)" paused
	run flamerec record -e cpu-clock -F 1000 -- true
	refute_matches "$output" 'only .* Hz'
	assert_matches "$(cat throttled)" 'paused sampling .*; lower -F'
	assert_matches "$(cat throttled)" 'paused sampling .*; record with a lower -F'
}

# A task's own clock starts anew with it, while a CPU's runs on from one task to the next.
test_brief_threads_are_sampled_with_the_whole_machine_or_a_cgroup() {
	echo +cpu >/sys/fs/cgroup/cgroup.subtree_control
	set -- -e cpu-clock -F 200 --call-graph none
	yes /bin/busybox true | head -n 200 >brief
	# The shell's own loop gives the recording a few samples.
	echo "for turn in \$(seq 5000); do :; done" >>brief
	flamerec record -q "$@" -- sh brief
	assert_folded 'samples cover only .* or as root with --own-cgroup' --on-cpu
	flamerec record -q "$@" --no-sched --own-cgroup -- sh brief
	assert_folded '^busybox;' --on-cpu
	flamerec record -q "$@" --no-sched -a -- sh brief
	assert_folded '^busybox;' --on-cpu
	in_cgroup brief 'sh brief' "$@" --no-sched
	assert_folded '^busybox;' --on-cpu
}

test_a_cgroup_does_away_with_the_cost_of_inheriting_events() {
	set -- -e cpu-clock -F 10000 --call-graph fp --count page-faults
	echo +cpu >/sys/fs/cgroup/cgroup.subtree_control
	flamerec record -q "$@" -- ./new_threads 500 >/dev/null
	assert_folded ';inherit_event' --on-cpu
	flamerec record -q "$@" "$(advised 'own cost.*as root with \([^,]*\),')" -- ./new_threads 100 >/dev/null
	assert_folded ';copy_process' --on-cpu
	refute_matches "$output" 'inherit_event|copying its events'
	# For a program that was attached to, the advice is -G.
	in_cgroup threads './new_threads 100 >/dev/null' "$@"
	assert_folded ';copy_process' --on-cpu
	refute_matches "$output" 'inherit_event|copying its events'
}
