#!/usr/bin/env bats
# No recording is lost to another: one that is being written stays put, and one that holds nothing
# pushes out no other.
# shellcheck disable=SC2016 # Inner shells expand what is in single quotes.
# shellcheck disable=SC2154 # `run` and the helpers set variables.

load helpers
load record
load shifts

setup() {
	common_setup
	require_perf
	mkfifo gate
	exec 8<>gate
}

teardown() {
	open_gate
	common_teardown
}

# The command of `hold` ends when it has read a line. These are enough for all of them.
open_gate() {
	printf '\n%.0s' {1..8} >&8
}

# hold FLAG...: records a shell until the gate opens, and sets $recorder.
hold() {
	rm -f ready
	background flamerec-record "$@" -- sh -c ': >ready; read -r line <&8' 2>recorder.log
	recorder=$!
	wait_until test -e ready
}

release() {
	open_gate
	await_recorder 0
}

# record_as NAME FLAG...: records a brief program of that name.
record_as() {
	[[ -e $1 ]] || cp /bin/sleep "$1"
	flamerec-record "${@:2}" -- "./$1" 0.001
}

# assert_holds FILE PROGRAM
assert_holds() {
	assert_matches "$(flamerec-collapse --strict --wall "$1" 2>&1)" "^$2;"
}

assert_files() {
	assert_equal "$(compgen -G '*.frec*' | LC_ALL=C sort | xargs)" "$*"
}

@test "later recorders take other names, say so, and leave a live file where it is" {
	hold
	run record_as second -q
	assert_status 0
	assert_matches "$output" 'still using the name flamerec.frec, so this recording goes to flamerec.2.frec'
	run record_as third
	assert_matches "$output" 'wrote flamerec.3.frec .*next: flamerec report.* flamerec.3.frec$'
	release
	assert_matches "$(<recorder.log)" 'wrote flamerec.frec '
	assert_files flamerec.2.frec flamerec.3.frec flamerec.frec
	assert_holds flamerec.frec sh
	assert_holds flamerec.2.frec second
	assert_holds flamerec.3.frec third
}

@test "a live FILE.old stays, as does a flight recorder's file while it is still empty" {
	record_as first -o a.frec
	hold --last 1h -o a.frec.old
	record_as second -o a.frec
	record_as third -o a.frec.old
	release
	assert_holds a.frec first
	assert_holds a.frec.old sh
	assert_holds a.2.frec second
	assert_holds a.frec.old.2 third
}

@test "a rotation's unfinished file stays, and so does redirected output" {
	hold --rotate 1h -o a.frec
	local first=$recorder
	record_as second -o a-*Z.frec.part
	hold -o - >b.frec
	record_as third -o b.frec
	release
	wait "$first"
	assert_holds a-*Z.frec sh
	assert_holds b.frec sh
	assert_holds b.2.frec third
}

@test "a live file stays even if the second recorder may not open it" {
	require_nobody
	hold
	as_nobody flamerec-record -- sleep 0.001
	release
	assert_holds flamerec.frec sh
	assert_holds flamerec.2.frec sleep
}

has_started() {
	(($(compgen -G 'ready*' | wc -l) == $1))
}

@test "recorders that start together each get a file, and name it truly" {
	record_as first
	local each recorders=()
	for each in 1 2 3 4 5 6; do
		cp /bin/sh "shell$each"
		background flamerec-record -m 64K -- "./shell$each" -c ': >"ready$$"; read -r line <&8' 2>"log$each"
		recorders+=($!)
	done
	wait_until has_started 6
	open_gate
	for each in 1 2 3 4 5 6; do
		wait "${recorders[each - 1]}"
		assert_holds "$(sed -n 's/^flamerec: wrote \([^ ]*\) .*/\1/p' "log$each")" "shell$each"
	done
	assert_holds flamerec.frec.old first
}

@test "the readers do not write over a live file, even one that began after they did" {
	record_as first -o in.frec
	mkfifo pipe
	background flamerec-collapse --wall -o flamerec.frec pipe 2>reader.log
	local reader=$! ended=0 program
	# A reader opens its output before its input.
	exec 9>pipe
	hold 9>&-
	cat in.frec >&9
	exec 9>&-
	wait "$reader" || ended=$?
	assert_equal "$ended" 1
	assert_matches "$(<reader.log)" 'flamerec.frec is a recording that is still being written'
	ln -s flamerec.frec link
	for program in 'report -o flamerec.frec' 'collapse --wall -o link'; do
		run sh -c "flamerec $program in.frec"
		assert_status 1
		assert_matches "$output" 'still being written, and will not be overwritten'
	done
	release
	assert_holds flamerec.frec sh
	flamerec-collapse --wall -o flamerec.frec in.frec
	assert_matches "$(<flamerec.frec)" '^first;'
}

@test "the recorder says so if another program moves or deletes its file" {
	run flamerec-record -- mv flamerec.frec moved.frec
	assert_status 0
	assert_matches "$output" 'wrote /.*/moved.frec '
	assert_holds moved.frec mv
	run flamerec-record -- rm flamerec.frec
	assert_status 125
	assert_matches "$output" 'flamerec.frec was deleted while it was being written'
}

@test "runs that fail on a full disk leave both earlier recordings as they were" {
	record_as first -o a.frec
	record_as second -o a.frec
	in_small_disk 256K 'cp a.frec* disk; cat /dev/zero >disk/filler
		flamerec-record -o disk/a.frec -- true; flamerec-record -o disk/a.frec -- true'
	assert_status 125
	assert_matches "$output" 'No space left on device; the earlier recording keeps that name'
	assert_equal "$(echo saved/*)" 'saved/a.frec saved/a.frec.old saved/filler'
	assert_holds saved/a.frec second
	assert_holds saved/a.frec.old first
}

@test "a command that cannot run leaves both earlier recordings as they were" {
	record_as first
	record_as second
	run -127 flamerec-record -- no-such-program
	run -127 flamerec-record --last 1h -- no-such-program
	assert_files flamerec.frec flamerec.frec.old
	assert_holds flamerec.frec second
	assert_holds flamerec.frec.old first
}

@test "a symlink in the way of an earlier recording is not followed, and a folder is named" {
	record_as first
	echo precious >target
	ln -s target flamerec.frec.old
	ln -s target flamerec.frec.old.spare
	record_as second
	assert_equal "$(<target)" precious
	assert_files flamerec.frec flamerec.frec.old
	mkdir flamerec.frec.old.spare
	run record_as third
	assert_status 125
	assert_matches "$output" 'flamerec.frec.old.spare: Is a directory'
	assert_holds flamerec.frec second
	assert_holds flamerec.frec.old first
}

@test "runs that are killed at the start, or record nothing, cost no earlier recording" {
	record_as first
	record_as second
	local round
	for round in 1 2; do
		run flamerec-record -D 1h -- sh -c 'kill -KILL $PPID'
		assert_status 137
		flamerec-record -D 1h -- true
		assert_holds flamerec.frec.old second
		assert_holds flamerec.frec.old.spare first
	done
	record_as "third$round"
	assert_files flamerec.frec flamerec.frec.old
	assert_holds flamerec.frec.old second
}

@test "the oldest recording goes once the new one holds something, and a killed one is kept" {
	record_as first
	record_as second
	hold
	wait_until test ! -e flamerec.frec.old.spare
	kill -KILL "$recorder"
	await_recorder 137
	record_as third
	assert_files flamerec.frec flamerec.frec.old
	assert_matches "$(flamerec-collapse --wall flamerec.frec.old)" '^sh;'
}
