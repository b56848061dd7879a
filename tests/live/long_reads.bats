#!/usr/bin/env bats
# Large inputs: the progress that the readers show, their memory, and what they advise at a limit.

load helpers
load advice

# The line of progress, any number of times, and the spaces that wipe it.
PROGRESS=$'^(\rflamerec [a-z]+: reading, pass 1: [0-9.]+ [KMG]iB *)+\r +\r'

on_terminal() {
	require_tool python3
	python3 "$ROOT/tests/live/long_reads/feed_until_progress.py" "$@" >screen
}

require_busy_reader() {
	[ ! -e starved ] || skip "the machine is too busy to keep a reader at work"
}

# Writes `perf script` text of 20,000 stacks of 60 frames, at a thousand samples a second.
setup_file() {
	awk 'BEGIN {
		for (f = 0; f < 4; f++)
			frames[f] = sprintf("\t%x walk_%d+0x1 (/bin/app)\n", 4096 + 16 * f, f)
		for (i = 0; i < 20000; i++) {
			printf "app 10 %.6f: 1 cpu-clock:\n", 1 + i / 1000
			for (depth = 0; depth < 60; depth++)
				printf "%s", frames[int(rand() * 4)]
			print ""
		}
	}' >"$BATS_FILE_TMPDIR/stacks.txt"
}

@test "collapse shows progress on a terminal, and wipes it before a warning and its lines" {
	on_terminal 'no sample' flamerec-collapse -
	require_busy_reader
	assert_matches "$(<screen)" "${PROGRESS}"$'[^\r]*(warning|app;main)'
	assert_matches "$(<screen)" 'app;main [0-9]+'
}

@test "report shows progress on a terminal, and wipes it before an error" {
	run on_terminal 'no sample' flamerec-report --strict -
	require_busy_reader
	assert_status 1
	assert_matches "$(<screen)" "${PROGRESS}flamerec report: parts of standard input"
}

@test "deep stacks that all differ fold in a few bytes for each frame" {
	ln -s "$BATS_FILE_TMPDIR/stacks.txt" .
	prlimit --data=40000000 flamerec-collapse stacks.txt >folded
	assert_equal "$(total_weight folded)" 20000
	assert_equal "$(awk -F';' 'NF == 61' folded | sort -u | wc -l)" 20000
}

@test "a reader that runs out of memory gets through a part of its input" {
	ln -s "$BATS_FILE_TMPDIR/stacks.txt" .
	hear prlimit --data=52000000 flamerec-report --view top stacks.txt
	assert_said 'out of memory; read a part at a time, with --time FROM,TO'
	succeed prlimit --data=52000000 flamerec-report --view top --time 0,100ms stacks.txt
	assert_matches "$(<out)" walk_0
}

@test "a zstd window past the limit is unpacked as advised" {
	require_tool zstd
	echo 'main;work 1' | zstd -q --long=28 >wide.zst
	hear flamerec-collapse wide.zst
	follow 'unpack it first: (zstd .*)' wide.zst
	assert_folded '^main;work 1$' wide
}

@test "a stack too deep for a recording is shown in another format" {
	awk 'BEGIN { for (i = 0; i < 20000; i++) printf "f;"; print "g 1" }' >deep.folded
	hear flamerec-report -o deep.frec deep.folded
	hear flamerec-report "$(advised 'give (--no-limits)')" -o deep.frec deep.folded
	assert_said 'choose another --format'
	succeed flamerec-report --no-limits --format json --view top deep.folded
	assert_matches "$(<out)" '"g"'
}
