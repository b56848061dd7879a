# shellcheck shell=dash
# Counters on whole CPUs: -a, -G, hotplug, and PMUs that we make up from the software one.

on_host() {
	build_workload counted
	cp "$ROOT/tests/support/metrics.sh" .
}

load_metrics() {
	# shellcheck source=tests/support/metrics.sh
	. ./metrics.sh
}

test_counts_each_cpu() {
	load_metrics
	flamerec record -q -a --no-samples --count default,cpu-clock -- taskset -c 1 ./counted fork 1 10000
	assert_within "$(metric 'flamerec_page_faults_total.cpu="1".')" 20000 5
	assert_at_most "$(metric 'flamerec_page_faults_total.cpu="0".')" 2000
	assert_matches "$(flamerec report --view counters)" 'By CPU'
	assert_within "$(metric 'flamerec_cpu_clock_seconds_total.cpu="0".')" \
		"$(metric 'flamerec_cpu_clock_seconds_total.cpu="1".')" 5
}

test_counts_only_a_cgroup() {
	load_metrics
	echo +pids >/sys/fs/cgroup/cgroup.subtree_control
	mkdir /sys/fs/cgroup/counted
	flamerec record -q -G counted --no-samples --count page-faults -- sh -c './counted fork 1 10000
		echo $$ >/sys/fs/cgroup/counted/cgroup.procs; ./counted fork 1 5000'
	rmdir /sys/fs/cgroup/counted
	assert_within "$(metric 'flamerec_page_faults_total.*')" 10000 5
}

test_feeds_a_textfile_across_hotplug() {
	load_metrics
	local faults='node_perf_page_faults_total.cpu="1".'
	flamerec record -q -a --no-samples --count default -I 100 -o - 2>log |
		flamerec report --follow --metric-prefix node_perf_ -o perf.prom - &
	wait_until test -s perf.prom
	echo 0 >/sys/devices/system/cpu/cpu1/online
	echo 1 >/sys/devices/system/cpu/cpu1/online
	wait_until grep -q 'CPU 1 came online' log
	local before
	before=$(metric "$faults" perf.prom)
	taskset -c 1 ./counted fork 1 5000
	wait_until metric_exceeds "$faults" perf.prom "$((before + 10000))"
}

# make_pmu NAME FILE CPUS: one whose event "ticks" is the software clock, in a tree of our own.
make_pmu() {
	mkdir -p "devices/$1/format" "devices/$1/events"
	echo 1 >"devices/$1/type"
	echo "$3" >"devices/$1/$2"
	echo config:0-7 >"devices/$1/format/event"
	echo event=0 >"devices/$1/events/ticks"
	echo event=2 >"devices/$1/events/touches"
}

# record_over_pmus FLAG...
record_over_pmus() {
	mount --bind devices /sys/bus/event_source/devices
	run flamerec record -q --no-samples "$@"
	umount /sys/bus/event_source/devices
	assert_status 0
}

test_sums_an_uncore_event_over_its_boxes_and_cpumask() {
	load_metrics
	make_pmu uncore_box_0 cpumask 0,1
	make_pmu uncore_box_1 cpumask 1
	for box in devices/*; do
		echo 1e-6 >"$box/events/ticks.scale"
		echo ms >"$box/events/ticks.unit"
	done
	mount --bind devices /sys/bus/event_source/devices
	run flamerec record -e uncore_box/ticks/ -- true
	umount /sys/bus/event_source/devices
	# shellcheck disable=SC2154 # `run` sets it.
	assert_matches "$output" 'belongs to no task.*use --count'
	record_over_pmus --count uncore_box/ticks/,uncore_box_1/ticks/ -- sleep 1
	assert_at_least "$(metric flamerec_uncore_box_1_ticks_seconds_total)" 1
	assert_within "$(metric flamerec_uncore_box_ticks_seconds_total)" \
		"$(calculate "3 * $(metric flamerec_uncore_box_1_ticks_seconds_total)")" 3
}

test_opens_a_core_types_event_on_its_own_cpus() {
	load_metrics
	make_pmu cpu_core cpus 0
	make_pmu cpu_atom cpus 1
	record_over_pmus --count cpu_atom/touches/ -- \
		sh -c 'taskset -c 0 ./counted fork 1 10000; taskset -c 1 ./counted fork 1 5000'
	assert_within "$(metric flamerec_cpu_atom_touches_total)" 10000 6
	record_over_pmus -a --count touches,page-faults -- ./counted fork 2 5000
	assert_within "$(metric 'flamerec_touches_total.*')" "$(metric 'flamerec_page_faults_total.*')" 1
}
