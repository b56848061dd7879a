# Attaching to what is already running: -p, -t and -C. The guest tests have -a and -G.
load helpers
load record

setup() {
	common_setup
	require_perf
}

# record_work ARGUMENT...: records the service from before its work until it ends by itself.
record_work() {
	start_recorder "$@"
	kill -USR1 "$service"
	await_recorder 0
	flamerec-collapse --strict --no-inline >folded
}

tid_named() {
	grep -lx "$1" /proc/"$service"/task/*/comm | cut -d / -f 5
}

is_asleep() {
	grep -qs '(sleeper) S' /proc/"$service"/task/*/stat
}

has_thread() {
	[[ $(tid_named "$1") ]]
}

has_sleepers() {
	(($(tid_named sleeper | wc -l) == $1))
}

has_stacks_of_sleepers() {
	(($(flamerec-collapse --off-cpu --tid 2>/dev/null | grep -c '^sleeper.*;sleep_soundly;') == $1))
}

# limit_descriptors COUNT: "${limited[@]}" then runs a command with that many for each CPU.
limit_descriptors() {
	local limit=$((64 + $1 * $(getconf _NPROCESSORS_CONF)))
	((limit <= $(ulimit -Hn))) || skip "needs more descriptors"
	limited=(prlimit --nofile="$limit")
	((EUID != 0)) || limited+=(setpriv --bounding-set -sys_resource)
}

# The sleeper was asleep before the recording began, and never wakes.
assert_sleeper_seen() {
	wait_until is_asleep
	flamerec-record -p "$service" -d 1s
	flamerec-collapse --off-cpu --no-inline >folded
	local whole
	whole=$(weight '^sleeper;' folded)
	assert_at_least "$whole" 999000
	assert_weight "^sleeper;[^[]*;sleeper;$1;.*\[sleeping\]\$" folded "$whole" 0
	is_asleep
}

@test "-p records every thread by name, and stops when the process ends" {
	start_service pair
	record_work -p "$service"
	assert_weight '^long;[^[]*;spin_long' folded 300 20
	assert_weight '^short;[^[]*;spin_short' folded 100 20
}

@test "-p takes several processes, and waits for the last" {
	start_service pair
	local first=$service
	rm ready
	start_service late 2
	start_recorder -p "$first,$service,$first"
	kill -USR1 "$first"
	wait "$first"
	kill -USR1 "$service"
	await_recorder 0
	flamerec-collapse --no-inline >folded
	assert_weight '^long;.*spin_long' folded 300 20
	assert_weight '^late;.*spin_late' folded 100 20
}

@test "-t records one thread and not its siblings" {
	start_service pair
	wait_until has_thread short
	record_work -t "$(tid_named short)"
	assert_weight '^short;[^[]*;spin_short' folded 100 20
	assert_equal "$(flamerec-collapse --wall | cut -d ';' -f 1 | sort -u)" short
}

@test "-t names code that a sibling thread maps later" {
	start_service plugin
	wait_until has_thread user
	record_work -t "$(tid_named user)"
	assert_weight '^user;[^[]*;use_plugin;[^;]*j0' folded 100 25
}

@test "-p works on a process whose main thread has exited" {
	start_service headless
	wait_until grep -q ') Z ' /proc/"$service"/stat
	record_work -p "$service"
	assert_weight '^long;[^[]*;spin_long' folded 300 20
}

@test "5,000 threads each keep their own label" {
	build_workload service
	start_recorder -- ./service idle 5000
	wait_until test -e ready
	service=$(pgrep -P "$recorder")
	wait_until has_sleepers 5000
	tid_named sleeper | sed "s|^|sleeper-$service/|" | sort >expected
	kill -USR1 "$service"
	await_recorder 0
	flamerec-collapse --off-cpu --tid | grep -o '^sleeper[^;]*' | sort -u | diff - expected
}

@test "beside -p, a command only sets the duration" {
	start_service idle 1
	run flamerec-record -p "$service" -- sh -c 'sleep 0.2; exit 3'
	assert_status 3
	flamerec-collapse --wall >folded
	assert_at_least "$(weight '^sleeper;' folded)" 200000
	refute_matches "$(cat folded)" '^(sh|sleep);'
}

@test "a signal ends the recording, and not the target" {
	start_service idle 1
	start_recorder -p "$service"
	kill -INT "$recorder"
	await_recorder 0
	assert_finished
	kill -USR1 "$service"
	wait "$service"
}

@test "a thread that sleeps throughout shows the whole time under its stack" {
	build_workload service -fomit-frame-pointer
	start_service idle 1
	assert_sleeper_seen sleep_soundly
}

@test "so does one built with frame pointers" {
	build_workload service -fno-omit-frame-pointer
	SERVICE_ALLOCA=1 start_service idle 1
	assert_sleeper_seen wait_for_nothing
}

@test "threads born while attaching are neither missed nor counted twice" {
	(($(ulimit -Hn) > 4000 * $(getconf _NPROCESSORS_CONF))) || skip "needs more descriptors"
	start_service growing
	record_work -p "$service" -F 4000 --call-graph none
	wait "$service"
	# Each worker spins for 8 periods.
	flamerec-collapse --tid --no-inline | awk -F ';' '
		/^worker/ { weight = $NF; sub(/.* /, "", weight); samples[$1] += weight }
		END { for (thread in samples) print samples[thread] }' >counts
	assert_equal "$(wc -l <counts)" "$(<service.out)"
	assert_at_most "$(awk '$1 >= 14' counts | wc -l)" "$(($(<service.out) / 50))"
}

@test "the soft descriptor limit is raised, and a low hard limit is explained" {
	start_service idle 100
	prlimit --nofile=64: flamerec-record -p "$service" -d 100ms
	assert_equal "$(flamerec-collapse --off-cpu --tid | grep -o '^sleeper[^;]*' | sort -u | wc -l)" 100

	limit_descriptors 3
	run "${limited[@]}" flamerec-record -p "$service" -d 100ms
	assert_status 125
	assert_matches "$output" "102 threads takes [0-9,]+ descriptors.*ulimit -n"
}

@test "short of descriptors, stacks at switches are given up before wakers" {
	require_kernel_perf
	start_service idle 100
	limit_descriptors 550
	run "${limited[@]}" flamerec-record -q --wakers -p "$service" -d 100ms
	assert_status 0
	assert_matches "$output" \
		'without the stacks of wakers in a storm, or the stacks of waits under about 10 ms: .* 102 threads.*ulimit -n'
}

@test "5,000 threads can be attached to with one descriptor for each, on each CPU" {
	limit_descriptors 6000
	start_service idle 5000
	wait_until has_sleepers 5000
	background "${limited[@]}" flamerec-record --wakers -p "$service" 2>recorder.log
	recorder=$!
	wait_until has_stacks_of_sleepers 5000
	kill -USR1 "$service"
	await_recorder 0
	assert_matches "$(cat recorder.log)" 'without .*exact times when a ring overflows'
	assert_weight '^short;[^[]*;spin_short' <(flamerec-collapse --strict --no-inline) 100 20
	assert_matches "$(flamerec-report 2>&1)" 'descriptors are short'
}

@test "-C keeps only what ran on those CPUs, with names from maps made on others" {
	require_tool taskset
	taskset -c 0 true && taskset -c 1 true || skip "needs CPUs 0 and 1"
	build_workload service
	background taskset -c 0 flamerec-record -C 1-2:5 -- ./service pair
	recorder=$!
	wait_until test -e ready
	service=$(pgrep -P "$recorder")
	wait_until has_thread long
	taskset -pc 1 "$(tid_named long)"
	kill -USR1 "$service"
	wait "$recorder"
	flamerec-collapse --no-inline >folded
	assert_weight '^long;[^[]*;spin_long' folded 300 20
	refute_matches "$(cat folded)" '^short;'
}
