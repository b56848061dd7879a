#!/usr/bin/env bats
# Where periods vary, every view and export shares by period. In the kept recording, gush has 95% of
# the page faults, and drip has most of the samples.

load helpers

setup() {
	common_setup
	require_tool jq
	use_recording fault-rates
}

@test "collapse shares by period, and its total is the number of samples" {
	flamerec collapse >folded
	flamerec collapse --unit samples >counted
	assert_within "$(share ';gush' folded)" 95 0 2
	assert_share ';drip' counted 60
	assert_equal "$(total_weight folded)" "$(total_weight counted)"
}

@test "the tables have the shares of the events, and count in samples" {
	flamerec report --view top -o samples.json
	flamerec report --view top --unit events -o events.json
	local gush='.functions[] | select(.name == "gush")'
	assert_equal "$(jq "$gush.total_percent" samples.json)" "$(jq "$gush.total_percent" events.json)"
	flamerec collapse >folded
	assert_within "$(jq "$gush.total" samples.json)" "$(weight ';gush' folded)" 0 1
	flamerec report --view threads -o threads.json
	assert_within "$(jq '.threads[] | select(.comm == "second").samples_percent' threads.json)" 95 0 2
	# No count in the summary is in the fractions that a sample is divided into.
	flamerec report --format json -o summary.json
	assert_at_most "$(jq '[.running | .. | objects | .self, .total, .own | numbers] | max' summary.json)" \
		"$(total_weight folded)"
}

@test "the exports carry the periods" {
	flamerec collapse --unit events >folded
	flamerec report -o out.trace.json
	assert_equal "$(jq '[.traceEvents[].args.period | numbers] | add' out.trace.json)" "$(total_weight folded)"
	require_tool go
	flamerec report -o out.pb.gz
	go tool pprof -top out.pb.gz >top
	assert_matches "$(cat top)" 'Type: page-faults'
	assert_matches "$(cat top)" "of $(total_weight folded) total"
}

@test "perf's text has its types of core joined and its off-CPU sums as waits, and so has a copy" {
	cat >perf.txt <<-'END'
		app 7 [000] 10.000100: 300 cpu_core/cycles/P:
		  1100 on_big+0x4 (/bin/app)

		app 7 [008] 10.000200: 100 cpu_atom/cycles/P:
		  1200 on_small+0x4 (/bin/app)

		app 7 [000] 18446744069.414584: 9000000 offcpu-time:
		  1300 nap+0x4 (/bin/app)

	END
	flamerec report perf.txt -o copy.frec
	local input
	for input in perf.txt copy.frec; do
		assert_equal "$(flamerec collapse "$input")" $'app;on_big 300\napp;on_small 100'
		assert_equal "$(flamerec collapse --event cpu_atom/cycles/P "$input")" 'app;on_small 100'
		assert_equal "$(flamerec collapse --off-cpu "$input" 2>&1)" 'app;nap;[blocked] 9000'
	done
}
