#!/usr/bin/env bats
# Whatever befalls the recorder or its output, what was written can be read, and the target runs on.
# shellcheck disable=SC2154 # The helpers set $recorder and $target.

load helpers
load record
load shifts

# An attached recorder finds the parked thread by a snapshot, which needs the right to trace it.
attach() {
	require_root
	start_shifts
	start_recorder -p "$target"
}

@test "after kill -9, all but the last two seconds opens with names, and the command runs on" {
	start_on_shifts
	local began killed
	began=$(now_us)
	await_rounds 110
	kill -KILL "$recorder"
	killed=$(now_us)
	await_recorder 137
	: >stop
	wait_until grep -q rounds measured
	assert_at_least "$(duration_us flamerec.frec)" $((killed - began - 2000000))
	assert_named flamerec.frec 200000
	assert_matches "$(cat warnings)" 'cut'
	refute_matches "$(cat folded)" '\[kernel\]\+0x'
	run -1 flamerec-collapse --strict
}

@test "after kill -9, a rotation's last file is there to read as .part" {
	start_on_shifts --rotate 1h
	wait_until lasts_at_least 900000 flamerec-*Z.frec.part
	kill -KILL "$recorder"
	await_recorder 137
	assert_equal "$(compgen -G '*.frec')" ''
	assert_at_least "$(flamerec-collapse flamerec-*Z.frec.part | weight ';early_work')" 1
}

@test "a file can be read while it is written, and only grows" {
	start_on_shifts
	wait_until lasts_at_least 900000 flamerec.frec
	cp flamerec.frec early.frec
	run flamerec-collapse
	assert_status 0
	assert_matches "$output" ';early_work'
	assert_matches "$output" 'still being written'
	: >stop
	await_recorder 0
	assert_finished
	cmp -n "$(stat -c %s early.frec)" early.frec flamerec.frec
}

@test "SIGTERM and SIGHUP finish the file, say so, and never reach an attached target" {
	local signal
	for signal in TERM HUP; do
		rm -f flamerec.frec
		attach
		wait_until lasts_at_least 900000 flamerec.frec
		kill "-$signal" "$recorder"
		await_recorder 0
		assert_matches "$(cat recorder.log)" "stopped by SIG$signal"
		assert_target_unharmed
		assert_finished
		assert_named flamerec.frec 50000
	done
}

# write_disk_filler GLOB: the script fills the disk once the files that match have something to
# lose, and works on until the recorder has failed.
write_disk_filler() {
	cat >script <<-END
		./shifts >measured &
		until flamerec-collapse $1 2>/dev/null | grep -q late_work; do sleep 0.1; done
		head -c 1M /dev/zero >disk/filler
		until grep -q 'flamerec: cannot' log; do sleep 0.1; done
		: >stop
		wait
	END
}

@test "a full disk ends the recording with a message, and what was written can be read" {
	write_disk_filler disk/a.frec
	in_small_disk 512K 'timeout 60 flamerec-record -o disk/a.frec -- sh script 2>log'
	assert_status 125
	assert_matches "$(cat log)" 'cannot write disk/a.frec: No space left on device; .* can be read'
	assert_at_least "$(measured rounds)" 1
	assert_at_least "$(flamerec-collapse saved/a.frec | weight ';late_work')" 1
}

@test "a full disk ends a rotation too, and the file that it cut never gets its name" {
	write_disk_filler 'disk/a-*Z.frec'
	in_small_disk 1M 'timeout 60 flamerec-record --rotate 500ms -o disk/a.frec -- sh script 2>log'
	assert_status 125
	assert_matches "$(cat log)" 'cannot write disk/a-.*\.part: No space left on device'
	assert_at_least "$(measured rounds)" 1
	flamerec-collapse --strict --wall saved/a-*Z.frec >folded
	assert_at_least "$(weight ';late_work' folded)" 1
}

@test "a pipe that closes ends the recording with a message, and its reader has whole chunks" {
	mkfifo pipe
	background cat pipe >copy
	local reader=$!
	start_on_shifts -o pipe
	wait_until lasts_at_least 900000 copy
	kill "$reader"
	wait_until grep -q 'cannot write pipe: Broken pipe' recorder.log
	assert_equal "$(cat measured)" ''
	: >stop
	await_recorder 125
	assert_at_least "$(measured rounds)" 1
	assert_at_least "$(flamerec-collapse copy | weight ';early_work')" 1
}

@test "a stalled output is reported, holds up no target, and loses nothing once it flows" {
	mkfifo pipe
	exec 8<>pipe
	local filler
	dd if=/dev/zero of=pipe bs=4096 oflag=nonblock 2>filled || true
	filler=$(awk '/bytes/ { print $1 }' filled)
	background flamerec-record -o pipe -- ./shifts 30 >measured 2>recorder.log 8>&-
	recorder=$!
	wait_until grep -q rounds measured
	wait_until grep -q 'waiting for the output, which has stalled' recorder.log
	exec 9<pipe 8>&-
	tail -c +$((filler + 1)) <&9 >drained
	await_recorder 0
	flamerec-collapse --strict --off-cpu drained >folded
	assert_weight ';stay_parked;' folded "$(measured parked)" 1
}
