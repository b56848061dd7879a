# The recorder's command line, its exit statuses and its output file.
# shellcheck disable=SC2154 # `run` sets $stderr.
load helpers
load record

# refuses MESSAGE ARGUMENT...
refuses() {
	run flamerec-record "${@:2}"
	assert_status 125
	assert_matches "$output" "$1"
	[[ ! -e flamerec.frec ]]
}

@test "--help and --version go to standard output" {
	run --separate-stderr flamerec record --help
	assert_status 0
	assert_matches "$output" '^Examples:'
	assert_equal "$stderr" ''
	assert_matches "$(flamerec-record --version)" '^flamerec-record [0-9]+\.[0-9]+'
	run sh -c 'flamerec-record --help >/dev/full'
	assert_status 125
}

@test "a wrong call is 125, and says what is wrong" {
	refuses 'nothing to record'
	refuses '-C only restricts' -C 0
	refuses 'unknown or ambiguous option --frobnicate' --frobnicate true
	refuses '-F needs a value' -F
	refuses '-F: ' -F 0 true
	refuses 'only one of -F and -c' -F 99 -c 100000 true
	refuses 'duration is zero' -d 0 true
	refuses 'not dwarf' --call-graph lbr true
	refuses 'only one of -p, -t' -p $$ -t $$
	refuses '--no-sched' --wakers --no-sched true
	refuses "no user 'no-such-user'" --user no-such-user true
	refuses 'stride .* is zero' -C 0-1:0 true
	refuses 'reversed' -C 3-1 true
}

@test "a wrong call points to --help, unless the message has better advice" {
	refuses "^Try 'flamerec record --help'" --call-graph 'did you mean' true
	refuses "did you mean 'cpu-clock'" -e cpu-clok true
	refute_matches "$output" '--help'
}

@test "what does not exist is named" {
	require_perf
	refuses "unknown event 'cpu-clok'" -e cpu-clok true
	refuses 'no CPU 60000' -C 0,60000 true
	refuses 'no process 2147483647' -p 2147483647
	refuses 'no thread 2147483647' -t 2147483647
	refuses 'cannot create missing/out' -o missing/out true
}

@test "the exit status is the command's" {
	require_perf
	run flamerec-record -- sh -c 'exit 42'
	assert_status 42
	run flamerec-record -- sh -c 'kill -KILL $$'
	assert_status 137
	assert_finished
}

@test "a failed start is 126 or 127, and leaves older recordings as they were" {
	require_perf
	echo newer >flamerec.frec
	echo older >flamerec.frec.old
	run -127 flamerec-record -- no-such-program
	assert_matches "$output" 'command not found'
	run flamerec-record -- ./flamerec.frec.old
	assert_status 126
	assert_equal "$(cat flamerec.frec*)" $'newer\nolder'
}

@test "the file is private, and an existing one becomes FILE.old" {
	require_perf
	echo previous >out.frec
	(umask 0 && flamerec-record -o out.frec -- true)
	assert_equal "$(stat -c %a out.frec)" 600
	assert_equal "$(cat out.frec.old)" previous
	assert_equal "$(echo out*)" 'out.frec out.frec.old'
}

@test "a symbolic link is not followed, and the command does not run" {
	require_perf
	echo precious >victim
	ln -s victim link
	refuses 'symbolic link' -o link -- touch ran
	assert_equal "$(cat victim)" precious
	[[ -L link && ! -e ran ]]
}

@test "under sudo the file belongs to the caller" {
	require_kernel_perf
	SUDO_UID=$NOBODY SUDO_GID=4321 flamerec-record -- true
	assert_equal "$(stat -c %u:%g flamerec.frec)" "$NOBODY:4321"
}

@test "-o - writes to a pipe, and moves the command's output aside" {
	require_perf
	flamerec-record -q -o - -- sh -c 'echo hello; exec "$@"' sh "${BRIEF[@]}" 2>log | cat >piped
	assert_matches "$(cat log)" '^hello$'
	assert_finished piped
}

@test "the summary gives the figures and the next command, and -q drops it" {
	require_kernel_perf
	run --separate-stderr flamerec-record -o 'my run.frec' -- "${BRIEF[@]}"
	assert_equal "$output" ''
	local samples
	samples=$(flamerec-collapse 'my run.frec' | total_weight)
	assert_matches "${stderr//,/}" ": $samples samples \([0-9.]+% complete stacks\) .* lost"
	assert_matches "$stderr" "next: flamerec report 'my run.frec'"
	run flamerec-record -q -- true
	assert_equal "$output" ''
}

@test "progress is drawn on a terminal only" {
	require_perf
	require_tool script
	TERM=xterm script -qec 'flamerec-record -- sleep 0.1' /dev/null </dev/null >screen
	assert_matches "$(cat screen)" '\[recording 0:0'
	refute_matches "$(flamerec-record -- sleep 0.1 2>&1)" '\[recording'
}

@test "the recording says what was recorded, and how" {
	require_perf
	require_tool jq
	run flamerec-record --call-graph dwarf,8K -- sh -c 'exit 3' "it's"
	assert_equal "$(info command)" "sh -c 'exit 3' 'it'\\''s'"
	assert_equal "$(info exit_status)" 3
	assert_equal "$(info call_graph)" dwarf,8192
	assert_equal "$(info kernel)" "$(uname -r)"
}
