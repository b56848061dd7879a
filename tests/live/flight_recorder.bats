#!/usr/bin/env bats
# --last: the recent past, kept in memory and written on request.
# shellcheck disable=SC2154 # The helpers set $recorder.

load helpers
load record
load shifts

dump() {
	local before
	before=$(grep -c 'wrote ' recorder.log) || true
	kill -USR2 "$recorder"
	wait_until eval "((\$(grep -c 'wrote ' recorder.log) > $before))"
}

# A dump may hold a tenth over, and more by as much as the recorder was late in ending a segment.
# That is at most its own time in the run queue, but it cannot see the stalls of a virtual machine's
# host, so 400 ms is always allowed.
allowed_lateness_us() {
	awk '{ printf "%.0f\n", ($2 > 4e8 ? $2 : 4e8) / 1000 }' "/proc/$recorder/schedstat" || echo 400000
}

# assert_holds_the_last_second FILE LATENESS
assert_holds_the_last_second() {
	assert_finished "$1"
	assert_at_least "$(duration_us "$1")" 1000000
	assert_at_most "$(duration_us "$1")" $((1100000 + $2))
	refute_matches "$(flamerec-collapse --wall "$1")" early_work
}

@test "each SIGUSR2 and the exit write the last second, with names, open waits and counters" {
	start_on_shifts --last 1s --count page-faults
	await_rounds 55
	assert_equal "$(compgen -G 'flamerec-*')" ''
	dump
	await_rounds 10
	dump
	local lateness
	lateness=$(allowed_lateness_us)
	: >stop
	await_recorder 0
	local dumps=(flamerec-*Z.frec) file
	assert_equal "${#dumps[@]}" 2
	for file in "${dumps[@]}"; do
		assert_holds_the_last_second "$file" "$lateness"
		assert_stands_alone "$file"
		# Each round faults 100 pages in, and naps once.
		assert_within "$(counter page-faults "$file")" "$(flamerec-report --format json "$file" |
			jq '[.waiting.places[] | select(.where // "" | test("nap")) | .waits] | max * 100')" 5 200
		assert_equal "$(stat -c %a "$file")" 600
	done
	assert_holds_the_last_second flamerec.frec "$lateness"
	assert_equal "$(info exit_status)" 0
	assert_matches "$(cat recorder.log)" "kill -USR2 $recorder"
	assert_matches "$(cat recorder.log)" 'wrote the last 1\.[0-9]+ s to flamerec\.frec'
}

@test "a run that is shorter than --last is all there, whatever was dumped meanwhile" {
	start_on_shifts --last 1h --keep 2
	for _ in 1 2 3; do
		dump
	done
	: >stop
	await_recorder 0
	local dumps=(flamerec-*Z.frec)
	assert_equal "${dumps[*]}" "$(grep -o 'flamerec-[0-9][^ ]*' recorder.log | tail -n 2 | xargs)"
	flamerec-collapse --strict --wall >folded
	assert_weight ';stay_parked;' folded "$(measured parked)" 2 5000
	assert_weight ';early_work' <(flamerec-collapse --unit us) "$(measured early)" 15 \
		"$(measured stolen)"
}

@test "with -o -, the exit writes to the pipe and dumps take the default name" {
	# shellcheck disable=SC2016 # The inner shell expands it.
	flamerec-record -q --last 1s -o - -- sh -c 'kill -USR2 $PPID
		until [ -e flamerec-*Z.frec ]; do sleep 0.05; done' >piped
	assert_finished piped
	assert_finished flamerec-*Z.frec
}

@test "a dump that finds the disk full is reported, and the next one is written" {
	# shellcheck disable=SC2016 # The inner shells expand it.
	echo 'head -c 1M /dev/zero >disk/filler; kill -USR2 $PPID
		until grep -q "no dump" log; do sleep 0.05; done
		rm disk/filler; kill -USR2 $PPID
		until grep -q wrote log; do sleep 0.05; done' >script
	in_small_disk 512K 'timeout 30 flamerec-record --last 1s -o disk/a.frec -- sh script 2>log'
	assert_status 0
	assert_matches "$(cat log)" 'No space left on device; there is no dump, but recording goes on'
	assert_equal "$(compgen -G 'saved/a-*' | wc -l)" 1
	assert_finished saved/a-*Z.frec
	assert_finished saved/a.frec
}

@test "a SIGUSR2 that can write nothing harms neither recorder nor command" {
	# shellcheck disable=SC2016 # The inner shell expands it.
	local command=(sh -c 'kill -USR2 $PPID; until grep -q SIGUSR2 log; do sleep 0.05; done; exit 3')
	flamerec-record -- "${command[@]}" 2>log || assert_equal $? 3
	assert_matches "$(cat log)" 'SIGUSR2 does nothing without --last or --rotate'
	assert_finished
	flamerec-record --last 1s -D 1m -- "${command[@]}" 2>log || assert_equal $? 3
	assert_matches "$(cat log)" 'SIGUSR2 came during the delay'
}
