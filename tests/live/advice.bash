# Shared by the tests that provoke a message, do what it says, and check the result. They take the
# advice from the message itself wherever it is a command or a flag.

# A program that runs for long enough to get a few samples.
# shellcheck disable=SC2016,SC2034 # The inner shell expands it, and the tests read it.
MOMENT=(sh -c 'i=0; while [ $i -lt 15000 ]; do i=$((i + 1)); done')

# hear COMMAND...: leaves its messages in `said` and its output in `out`, whatever its status.
hear() {
	"$@" >out 2>said || true
}

# advised REGEX: prints what the regex's first group matches in a line of `said`, or fails.
advised() {
	local line
	while IFS= read -r line; do
		if [[ $line =~ $1 ]]; then
			printf '%s\n' "${BASH_REMATCH[1]}"
			return
		fi
	done <said
	fail "no advice matches '$1' in: $(<said)"
}

# assert_said REGEX, refute_said REGEX
assert_said() {
	assert_matches "$(<said)" "$1"
}

refute_said() {
	refute_matches "$(<said)" "$1"
}

# succeed COMMAND...: like hear, but it must give status 0.
succeed() {
	"$@" >out 2>said || fail "'$*' failed: $(<said)"
}

# follow REGEX [WORD...]: runs the advised command as a shell would if it were pasted. The WORDs take
# the place of CMD or COMMAND at its end, or else are added.
follow() {
	local command
	command=$(advised "$1")
	command=${command% CMD}
	shift
	succeed eval "${command% COMMAND} ${*@Q}"
}

# follow_flags REGEX COMMAND...: runs COMMAND with the advised flags before its other arguments.
follow_flags() {
	local advice flags
	advice=$(advised "$1")
	read -ra flags <<<"$advice"
	succeed "$2" "${flags[@]}" "${@:3}"
}

# assert_folded REGEX FLAG...: collapse succeeds, and gives a stack that matches.
assert_folded() {
	succeed flamerec-collapse "${@:2}"
	assert_matches "$(<out)" "$1"
}

# record_stalled SCRIPT FLAG...: records a shell script, during which the recorder is stopped.
# It needs record.bash.
# shellcheck disable=SC2154 # start_recorder sets it.
record_stalled() {
	rm -f flamerec.frec finished
	[[ -e fifo ]] || mkfifo fifo
	start_recorder --no-sched "${@:2}" -- sh -c "read -r line <fifo; $1; : >finished"
	kill -STOP "$recorder"
	echo >fifo
	wait_until test -e finished
	kill -CONT "$recorder"
	await_recorder 0
	cp recorder.log said
}
