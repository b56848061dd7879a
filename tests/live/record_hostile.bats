#!/usr/bin/env bats
# A target that spoils the files that describe its code costs only the names and stacks of that code.

load helpers
load names

setup() {
	common_setup
	require_perf
	build_workload hostile -fPIE -pie -fuse-ld=bfd
	truncate -s 1T sparse || skip "needs sparse files"
}

teardown() {
	[[ ! -s measured ]] || rm -f "/tmp/perf-$(measured_total pid).map"
	common_teardown
}

# survives FILE TRICK [WRAPPER...]
survives() {
	echo "$1 $2"
	rm -f flamerec.frec
	"${@:3}" timeout -s KILL 60 flamerec-record -q -- ./hostile "$1" "$2" >measured
	rm -f "/tmp/perf-$(measured_total pid).map"
	fold --strict
	assert_time honest ';main;honest_work' 25
	assert_at_most "$(stat -c %s flamerec.frec)" 200000
}

@test "an ELF file that becomes a FIFO, huge, short or noise" {
	for trick in fifo huge cut noise; do
		survives elf $trick
	done
}

@test "a perf map that becomes a FIFO, huge, short or noise" {
	for trick in fifo huge cut noise; do
		survives map $trick
	done
}

@test "a jitdump that becomes a FIFO, huge, short or noise" {
	for trick in fifo huge cut noise; do
		survives dump $trick
	done
}

@test "an ordinary user, who can reach them only by name, is not held up by a FIFO" {
	require_nobody
	for file in elf map dump; do
		survives $file fifo as_nobody
	done
}
