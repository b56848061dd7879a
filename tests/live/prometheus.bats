# --format prometheus and --follow, checked with Prometheus's own tools.
load helpers

setup() {
	common_setup
	# shellcheck source=tests/support/metrics.sh
	source "$ROOT/tests/support/metrics.sh"
	require_perf
	build_workload counted
}

FAULTS='node_perf_page_faults(_user)?_total'

@test "promtool accepts the default names" {
	require_tool promtool
	require_kernel_perf
	flamerec record -q --wakers -C "$(</sys/devices/system/cpu/online)" \
		--count default,task-clock,cs:k,cs,sched:sched_switch,software/config=999/ -- ./counted fork 2 100
	flamerec report -o metrics.prom
	promtool check metrics <metrics.prom
	assert_at_least "$(metric 'flamerec_sched_sched_switch_total.cpu="[0-9]+".' metrics.prom)" 400
	assert_at_least "$(metric 'flamerec_runqueue_wait_seconds_count.after="preemption".' metrics.prom)" 0
	refute_matches "$(<metrics.prom)" '^flamerec_software_config_999'
}

@test "node_perf_ gives node_exporter's names" {
	require_kernel_perf
	flamerec record -q -C "$(</sys/devices/system/cpu/online)" --count faults,cs,sched:sched_switch -- true
	flamerec report --metric-prefix node_perf_ >metrics
	metric 'node_perf_page_faults_total.cpu="[0-9]+".' metrics
	metric 'node_perf_context_switches_total.cpu="[0-9]+".' metrics
	metric 'node_perf_sched_sched_switch.cpu="[0-9]+".' metrics
}

# Prints the port that the exporter chose, once its log has it.
exporter_port() {
	sed -n 's/.*Listening on.*address=127\.0\.0\.1:\([0-9]*\).*/\1/p' exporter.log | grep .
}

# served_above VALUE: fetches the exporter's page into ./served.
served_above() {
	curl -sSf --noproxy '*' -o served "http://127.0.0.1:$(exporter_port)/metrics" &&
		metric_exceeds "$FAULTS" served "$1"
}

@test "node_exporter serves the followed file, with its counters rising" {
	require_tool prometheus-node-exporter curl
	mkdir textfiles
	background prometheus-node-exporter --web.listen-address=127.0.0.1:0 \
		--collector.disable-defaults --collector.textfile --web.disable-exporter-metrics \
		--collector.textfile.directory=textfiles 2>exporter.log
	background ./counted steady
	local workload=$!
	background sh -c "flamerec record -q -p $workload --no-samples --count default -I 100 -o - |
		flamerec report --follow --metric-prefix node_perf_ -o textfiles/perf.prom -"
	local pipeline=$!
	wait_until exporter_port
	wait_until served_above 0
	wait_until served_above "$(metric "$FAULTS" served)"
	wait_until served_above "$(metric "$FAULTS" served)"
	assert_equal "$(metric node_textfile_scrape_error served)" 0
	kill "$workload"
	wait "$pipeline"
	assert_equal "$(ls -A textfiles)" perf.prom
}

@test "--follow keeps up with a growing file, replaces its output, and ends with the recording" {
	background ./counted steady
	local workload=$!
	background flamerec record -q -p "$workload" --no-samples --count page-faults -I 100
	wait_until test -s flamerec.frec
	background flamerec report --follow --metric-prefix node_perf_ -o live.prom
	local follower=$!
	wait_until metric_exceeds "$FAULTS" live.prom 0
	ln live.prom earlier
	cp earlier copy
	wait_until metric_exceeds "$FAULTS" live.prom "$(metric "$FAULTS" copy)"
	cmp earlier copy
	kill "$workload"
	wait "$follower"
	flamerec report --metric-prefix node_perf_ -o whole.prom
	diff live.prom whole.prom
}

# follow_peak FILE: the most memory, in KiB, that following it takes.
follow_peak() {
	ASAN_OPTIONS=quarantine_size_mb=0:thread_local_quarantine_size_kb=0 python3 -c '
import os, subprocess, sys
child = subprocess.Popen(["flamerec-report", "--follow", "-o", "out.prom", "-"], stdin=subprocess.PIPE)
with open(sys.argv[1], "rb") as recording:
    child.stdin.write(recording.read())
child.stdin.write(bytes(1 << 20))  # fills the pipe, so that all of the recording has been read
child.stdin.flush()
with open(f"/proc/{child.pid}/status") as status:
    print(next(line.split()[1] for line in status if line.startswith("VmHWM")))
child.communicate()' "$1"
}

@test "--follow's memory does not grow with the recording" {
	require_tool python3
	flamerec record -q --no-samples --count default -I 1 -o short.frec -- ./counted churn 2000
	for _ in {1..100}; do cat short.frec; done >long.frec
	assert_within "$(follow_peak long.frec)" "$(follow_peak short.frec)" 0 1024
}

@test "--follow refuses what it cannot do" {
	flamerec record -q --no-sched -- true
	run flamerec report --follow
	assert_status 2
	run flamerec report --follow -o out.json
	assert_status 2
	run flamerec report --follow --comm x -o out.prom
	assert_status 2
	run flamerec report --metric-prefix 9-x
	assert_status 2
	run flamerec report --follow -o out.prom
	assert_status 1
	assert_matches "$output" 'has no counters'
	run flamerec report --follow -o out.prom - </dev/null
	assert_status 1
	run flamerec report -o out.prom
	assert_status 1
	[[ ! -e out.prom ]]
}
