#!/usr/bin/env bats
# Other tools read our exports, and find in them what `flamerec report` does.

load helpers

setup() {
	common_setup
	require_tool jq
}

record_ledger() {
	require_perf
	build_workload ledger
	flamerec record -q -- ./ledger --fixed
}

# top_rows JQ_FIELDS FLAG...: a sorted line for each function of `top`, with namesakes left out.
top_rows() {
	flamerec report --view top --format json "${@:2}" |
		jq -r ".functions | group_by(.name)[] | select(length == 1)[] | [.name, $1] | join(\" \")" | sort
}

# pprof_rows TYPE: a sorted "NAME TOTAL SELF" line for each function.
pprof_rows() {
	go tool pprof -top -nodefraction=0 -unit=ns -sample_index="$1" out.pb.gz |
		sed -nE 's/ \((partial-)?inline\)$//; s/^ *([0-9]+)[a-z]* +[^ ]+% +[^ ]+% +([0-9]+)[a-z]* +[^ ]+% +(.*)/\3 \2 \1/p' | sort
}

# assert_rows_in OURS THEIRS: ours has some rows, and theirs has each of them.
assert_rows_in() {
	assert_at_least "$(wc -l <"$1")" 5
	assert_equal "$(comm -23 "$1" "$2")" ''
}

@test "go tool pprof agrees with top, running and waiting" {
	require_tool go
	use_recording ledger
	flamerec report -o out.pb.gz
	top_rows '.total, .self' >ours
	pprof_rows samples >theirs
	assert_rows_in ours theirs
	# The kind of wait is a label in pprof, and not a frame.
	top_rows .total --off-cpu --unit ns | grep -vE '^\[(sleeping|uninterruptible|runnable|blocked|stopped|unknown)\]' >ours
	pprof_rows off_cpu | sed 's/ [0-9]*$//' | sort >theirs
	assert_rows_in ours theirs
}

@test "pprof gets thread labels, build ids, lines and one weight on request" {
	require_tool go readelf
	record_ledger
	flamerec report --lines -o out.pb.gz
	run go tool pprof -raw out.pb.gz
	assert_matches "$output" '^samples/count cpu/nanoseconds\[dflt\] off_cpu/nanoseconds$'
	assert_matches "$output" 'comm:\[teller\] pid:\[[0-9]+\] .*tid:\[[0-9]+\]'
	assert_matches "$output" "^1: .*/ledger $(readelf -n ledger | sed -n 's/.*Build ID: //p') "
	assert_matches "$output" 'receive_payment .*ledger\.c:[0-9]+'
	flamerec report --wall -o out.pb.gz
	assert_matches "$(go tool pprof -raw out.pb.gz)" '^wall/nanoseconds\[dflt\]$'
}

@test "speedscope agrees with top on our folded stacks" {
	require_tool chromium
	require_npm_package playwright-core speedscope
	use_recording ledger
	flamerec collapse >ledger.folded
	node "$BATS_TEST_DIRNAME/exports/speedscope.cjs" "$(command -v chromium)" ledger.folded | sort >theirs
	# Folded lines do not tell the function "teller" from the thread.
	top_rows '.total, .self' | grep -v '^teller ' >ours
	assert_rows_in ours theirs
}

@test "the trace keeps to its format, and to the sched view's times" {
	require_kernel_perf
	build_workload wait_scenes
	flamerec record -q --wakers --count page-faults -I 100 -- ./wait_scenes chain
	flamerec report -o out.trace.json
	local rules=$BATS_TEST_DIRNAME/exports/trace_rules.jq
	assert_equal "$(jq -rf "$rules" out.trace.json)" ''
	assert_matches "$(jq '.traceEvents[] |= (if .ph == "X" then .dur += 1 else . end)' out.trace.json | jq -rf "$rules")" '^no overlap'

	flamerec report --view sched -o sched.json
	local tid state
	tid=$(jq '.threads[] | select(.comm == "first").tid' sched.json)
	for state in running sleeping; do
		assert_equal "$(jq "[.traceEvents[] | select(.tid == $tid and .name == \"$state\").dur * 1000 | round] | add" out.trace.json)" \
			"$(jq ".threads[] | select(.tid == $tid).${state}_ns" sched.json)"
	done
	assert_matches "$(jq -c '[.traceEvents[] | select(.cat == "wake")] | group_by(.id)[] | map(.tid)' out.trace.json)" \
		"^\[$(jq '.threads[] | select(.comm == "second").tid' sched.json),$tid\]$"
	assert_at_least "$(jq '[.traceEvents[] | select(.ph == "C" and .name == "page-faults").args[]] | max' out.trace.json)" 1
}

@test "an export with nothing in it exits 1 and writes no file" {
	use_recording jobs-base
	local name
	for name in out.pb.gz out.trace.json; do
		run flamerec report --off-cpu -o "$name"
		assert_status 1
		assert_matches "$output" 'flamerec record'
		run flamerec report --comm absent -o "$name"
		assert_status 1
		[[ ! -e $name ]]
	done
}
