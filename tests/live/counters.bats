# Counting and sampling events other than the clock. What needs a PMU or the whole machine is in
# tests/guest/counters*.sh.
load helpers

setup() {
	common_setup
	require_perf
	require_tool jq
	build_workload counted
}

# counter NAME [KEY]: from flamerec.frec
counter() {
	flamerec report --view counters --format json |
		jq -r --arg name "$1" ".counters[] | select(.name == \$name) | .${2:-value}"
}

is_counting() {
	[[ $(counter page-faults status 2>/dev/null) == counted ]]
}

teardown() {
	touch go
	common_teardown
}

@test "software and tracepoint counts agree with perf stat on a workload that forks" {
	require_kernel_perf
	require_perf_tool
	local events=(page-faults minor-faults:u task-clock context-switches sched:sched_switch
		sched:sched_process_fork syscalls:sys_enter_clock_nanosleep) event list theirs
	list=$(IFS=, && echo "${events[*]}")
	# Both watch one run, so that its time and its switches can be compared as well.
	mkfifo start control ack
	background sh -c 'read -r _ <start; exec ./counted fork 8 10000'
	local pid=$!
	background flamerec record -q --no-samples --no-sched -I 20 --count "{$list}" -p "$pid"
	local recorder=$!
	# shellcheck disable=SC2016 # for the inner shell
	background unshare --mount sh -ec '
		[ -d /sys/kernel/tracing/events ] || mount -t tracefs none /sys/kernel/tracing
		exec perf stat -x, -o perf.csv --control fifo:control,ack -e "$1" -p "$2"' sh "$list" "$pid"
	local perf=$!
	timeout 30 sh -c 'echo enable >control; read -r _ <ack'
	wait_until test -s flamerec.frec
	echo >start
	wait "$pid" "$recorder" "$perf"
	for event in "${events[@]}"; do
		theirs=$(awk -F, -v event="$event" \
			'$3 == event { printf "%.0f", $2 == "msec" ? $1 * 1e6 : $1 }' perf.csv)
		echo "$event: $(counter "$event"), and perf has $theirs"
		assert_within "$(counter "$event")" "$theirs" 1
	done
}

@test "a command's counts include its children, and its series adds up to them" {
	flamerec record -q -I 10 --count '{page-faults:u,task-clock}' -- ./counted fork 4 5000
	assert_within "$(counter page-faults:u)" 40000 2
	flamerec report --view counters --format json >view.json
	assert_at_least "$(jq '.series | length' view.json)" 2
	jq -e '([.series[].values[0]] | add) == .counters[0].value' view.json
	jq -e '.counters[0].group == .counters[1].group and .counters[0].counted_percent == 100' view.json
	flamerec report --view counters --format json --limit 2 >short.json
	jq -e '(.series | length) == 2 and ([.series[].values[0]] | add) == .counters[0].value' short.json
}

@test "-p counts every thread once, and -t only its own" {
	background ./counted threads 4 5000 >log
	local pid=$! tids
	wait_until test -s log
	tids=("/proc/$pid/task/"*)
	[[ ${tids[0]} != */$pid ]] || tids=("${tids[@]:1}")
	background flamerec record -q --no-samples --count page-faults -t "${tids[0]##*/}" -o one.frec
	local one=$!
	background flamerec record -q --no-samples --count page-faults -p "$pid,${tids[1]##*/}"
	wait_until test -s flamerec.frec -a -s one.frec
	touch go
	wait "$one" $!
	assert_within "$(counter page-faults)" 20000 1
	mv one.frec flamerec.frec
	assert_within "$(counter page-faults)" 5000 1
}

@test "-D leaves the warm-up out of the counts" {
	background flamerec record -q --no-samples --count page-faults -D 700 -I 100 -- ./counted gated 400
	local recorder=$!
	wait_until is_counting
	touch go
	wait "$recorder"
	assert_within "$(counter page-faults)" 200 0 20
}

@test "-C keeps the counts by CPU, and unscaled" {
	require_tool taskset
	taskset -c 0 true && taskset -c 1 true || skip "needs CPUs 0 and 1"
	flamerec record -q --no-samples --count page-faults -C 0-1:1 -- \
		sh -c 'taskset -c 0 ./counted fork 1 10000; taskset -c 1 ./counted fork 1 20000'
	flamerec report --view counters --format json >view.json
	assert_within "$(jq '.cpus[] | select(.cpu == 0) | .values[0]' view.json)" 20000 3
	assert_within "$(jq '.cpus[] | select(.cpu == 1) | .values[0]' view.json)" 40000 3
	assert_within "$(flamerec report --view counters --cpu 1 --format json | jq '.counters[0].value')" 40000 3
}

@test "an event that is not supported is no zero, and stops no other" {
	flamerec record -q --count '{software/config=999/,page-faults},emulation-faults' -- true 2>log
	assert_matches "$(<log)" 'software/config=999/ is not supported'
	assert_equal "$(counter software/config=999/ status) $(counter software/config=999/)" 'not supported null'
	assert_equal "$(counter emulation-faults status) $(counter emulation-faults)" 'counted 0'
	assert_at_least "$(counter page-faults)" 10
	assert_matches "$(flamerec report --view counters)" 'not supported .* software/config=999/'
	run flamerec record --no-samples --no-sched --count software/config=999/ -- touch ran
	assert_status 125
	[[ ! -e ran ]]
}

@test "without privileges, what happens in the kernel is not permitted" {
	require_nobody
	(($(</proc/sys/kernel/perf_event_paranoid) == 2)) || skip "needs perf_event_paranoid=2"
	as_nobody flamerec record -q --count default,sched:sched_switch -- ./counted fork 1 5000
	assert_equal "$(counter context-switches status)" 'not permitted'
	assert_equal "$(counter sched:sched_switch status)" 'not permitted'
	assert_equal "$(counter page-faults mode)" user
	assert_within "$(counter page-faults)" 10000 3
}

# The next three take their samples in a burst. With small copies of the stack, the ring holds them
# all however late the recorder is.

@test "each of several sampled events has its own stacks" {
	flamerec record -q --call-graph dwarf,512 -e cpu-clock -e 'software/config=2,period=10,name=faults/' -- \
		sh -c './counted fork 1 20000; ./counted loop 500000000'
	flamerec collapse --event faults >folded
	assert_weight ';fault_in' folded 40000 2
	assert_equal "$(weight count_down folded)" 0
	flamerec collapse >clock
	assert_at_least "$(weight count_down clock)" 10
}

@test "a sampled tracepoint takes every hit" {
	require_kernel_perf
	flamerec record -q --no-sched --call-graph dwarf,4K -e syscalls:sys_enter_clock_nanosleep -- \
		./counted fork 2 1
	flamerec collapse --event syscalls:sys_enter_clock_nanosleep >folded
	assert_equal "$(weight ';main;.*usleep' folded)" 400
}

@test "a sampled group gives its members' counts to the leader's stacks" {
	flamerec record -q --no-sched --call-graph dwarf,512 -c 100 -e '{page-faults,minor-faults}' -- \
		./counted fork 2 20000
	flamerec collapse --event minor-faults >folded
	assert_weight ';fault_in' folded 80000 2
}

@test "--count-config reads cAdvisor's file" {
	cat >events.json <<-'END'
		{"core": {"events": [["touches", "task-clock"], "minor-faults"],
		          "custom_events": [{"type": 1, "config": ["0x2"], "name": "touches"}]},
		 "uncore": {"events": ["uncore_absent/reads"]}}
	END
	flamerec record -q --count-config events.json -- ./counted fork 1 5000
	assert_within "$(counter touches)" 10000 3
	assert_equal "$(counter touches group)" "$(counter task-clock group)"
	assert_equal "$(counter uncore_absent/reads status)" 'not supported'
	sed -i s/task-clock/tusk-clock/ events.json
	run flamerec record -q --count-config events.json -- ./counted fork 1 5000
	assert_status 0
	assert_matches "$output" "not counted: core.events\[0\]\[1\]: .*did you mean 'task-clock'"
	assert_matches "$(flamerec report --view counters 2>&1)" 'not counted: core.events'
	assert_within "$(counter minor-faults)" 10000 3
	assert_equal "$(counter touches)" ''
	sed -i s/minor-faults/miner-faults/ events.json
	run flamerec record --count-config events.json -- true
	assert_status 125
	assert_matches "$output" "events.json: nothing in it can be counted: core.events\[0\]\[1\]: .*did you mean 'task-clock'"
}

@test "what --list-events shows can be counted" {
	flamerec record --list-events >listed
	assert_matches "$(<listed)" '^page-faults +software'
	flamerec record -q --count "$(awk '$2 ~ /^software/ { print $1 }' listed | paste -sd,)" -- true
	flamerec report --view counters --format json | jq -e 'all(.counters[]; .status == "counted")'
}

@test "wrong calls say what is wrong" {
	local flags expected
	while IFS='|' read -r flags expected; do
		# shellcheck disable=SC2086 # several words
		run flamerec record $flags -- true
		assert_status 125
		assert_matches "$output" "$expected"
	done <<-'END'
		--count page-fualts|did you mean 'page-faults'
		--count 1000|write -c 1000
		-I 100|add --count
		--count cs -I 0|the least is 1ms
		--no-samples -e cs|--no-samples leaves out
		--no-samples --no-sched|nothing to record
		-e default|write --count default
		-e cs,cs|given twice
		--count-config absent.json|cannot open absent.json
		--count cs -C 0-3:0|stride
		--count cs -C 3-1|3-1
		--count cs -C 60000|60000
	END
}

@test "the view of a recording with no counters says how to get them" {
	flamerec record -q -- true
	run flamerec report --view counters
	assert_status 1
	assert_matches "$output" 'flamerec record --count default'
}
