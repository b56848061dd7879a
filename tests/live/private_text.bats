#!/usr/bin/env bats
# Command lines and the names of descriptors are data: they are stored only on request, go with
# --redact, and stay text in every output.

load helpers

HOSTILE=$'Qx7\e[31m\n\xff<b id="x">&\\\'.c'

has_event() {
	flamerec report --view events 2>/dev/null | grep -q "$1"
}

# record_hostile REGEX FLAG...: a child has the hostile text as an argument, and waits on a FIFO of
# that name until the recording has an event that matches.
record_hostile() {
	mkfifo "$HOSTILE"
	# shellcheck disable=SC2016 # The inner shell expands it.
	echo 'exec 3<>"$NAME"; head -c 1 "$NAME"; :' >script
	background env NAME="$HOSTILE" flamerec-record -q "${@:2}" -- sh script
	local recorder=$!
	wait_until has_event "$1"
	echo >"$HOSTILE"
	wait "$recorder"
}

count_in_file() {
	zstd -dc "$1" | grep -ac -e Qx7 -e 'pipe:\[' -e 'head -c' || true
}

setup() {
	common_setup
	require_perf
	require_tool zstd jq
}

@test "a default recording holds no child's arguments and no descriptor's name" {
	record_hostile ' head/.* for at least'
	zstd -dc flamerec.frec | grep -aq head
	assert_equal "$(count_in_file flamerec.frec)" 0
}

@test "with the flags they are there, stay text in every output, and go with --redact" {
	require_tool iconv
	record_hostile 'in read on .*Qx7' --argv --fds
	assert_at_least "$(count_in_file flamerec.frec)" 2
	local shown=$'Qx7_[31m__<b id="x">&\\\'' view
	for view in summary sched events processes path; do
		flamerec report --view "$view" >"$view.txt"
		flamerec report --view "$view" --format json - <flamerec.frec | jq -r '.. | strings' >"$view.strings"
	done
	flamerec report -o out.trace.json
	jq -r '.. | strings' out.trace.json >trace.strings
	flamerec report -o out.html
	for view in summary sched events processes trace; do
		grep -qF "$shown" "$view.strings"
	done
	grep -qF "command line: head -c 1 '$shown" events.txt
	grep -qF "/$shown.c, other end in" events.txt
	for view in ./*.txt ./*.strings out.html; do
		iconv -f UTF-8 -t UTF-8 "$view" >/dev/null
		run -1 grep -c $'\e' "$view"
	done
	run -1 grep -cF '<b id="x">' out.html

	flamerec report --redact -o redacted.frec
	assert_equal "$(count_in_file redacted.frec)" 0
	assert_equal "$(flamerec report --format json redacted.frec | jq .waited_on)" null
}
