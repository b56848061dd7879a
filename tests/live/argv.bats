#!/usr/bin/env bats
# record --argv: each process with its own command line, and with its later titles.
# shellcheck disable=SC2016 # The inner shells expand it.

load helpers

setup() {
	common_setup
	require_perf
	require_tool jq
}

# command_lines FLAG...: prints "PID TEXT" for each command line and title.
command_lines() {
	flamerec report --view events --format json "$@" 2>/dev/null |
		jq -r '.events[] | select(.type == "argv") | "\(.pid) \(.argv)\(if .truncated then " CUT" else "" end)"'
}

# Each round forks a shell that executes twice, and whose last program prints its own pid and tag.
ROUNDS='for tag in $(seq 100); do (exec env sh -c "echo \$\$ \$0" "tag$tag"); done'

assert_each_line_is_its_own() {
	flamerec report --view processes --limit 1000 --format json |
		jq -r '.processes[] | select(.depth == 1 and .comm == "sh" and .argv) |
			"\(.pid) \(.argv[3]) \(.argv[0])"' >caught
	assert_at_least "$(wc -l <caught)" 10
	assert_equal "$(sed 's/$/ sh/' measured | grep -vxFf - caught)" ''
}

@test "short-lived processes get their own command lines, not their parent's or an earlier program's" {
	flamerec record -q --argv -- sh -c "$ROUNDS" >measured
	assert_each_line_is_its_own
}

@test "so they do for an ordinary user, in a PID namespace" {
	require_mount_namespace
	require_nobody
	unshare --pid --fork --mount-proc setpriv --reuid="$NOBODY" --regid="$NOBODY" --clear-groups \
		"$BATS_SUITE_TMPDIR/bin/flamerec" record -q --argv -- sh -c "$ROUNDS" >measured
	assert_each_line_is_its_own
}

has_line() {
	command_lines | grep -q -- "$1"
}

@test "--tree reads running processes, and follows the titles of one that is forked later" {
	require_tool perl
	mkfifo bell
	echo 'open(B, "+<bell"); open(R, ">ready"); <B>;
		if (!fork) { $0 = "worker: first"; <B>; $0 = "worker: second"; <B>; exit }
		wait' >server.pl
	background sh -c 'perl server.pl --port 7; :'
	local shell=$!
	wait_until test -e ready
	background flamerec-record -q --argv --tree -p "$shell"
	local recorder=$!
	wait_until has_line 'perl server.pl --port 7$'
	echo >bell
	wait_until has_line 'worker: first'
	echo >bell
	wait_until has_line 'worker: second'
	echo >bell
	wait "$recorder"
	command_lines >lines
	assert_equal "$(grep "^$shell " lines)" "$shell sh -c 'perl server.pl --port 7; :'"
	local worker
	worker=$(awk '/worker: first/ { print $1 }' lines)
	assert_equal "$(sed -n "s/^$worker //p" lines)" $'worker: first\nworker: second'
}

@test "the flight recorder and a copy restate a command line, and a long one is cut" {
	local long
	long=$(printf 'x%.0s' {1..20000})
	flamerec record -q --argv --last 200ms -- sh -c 'sleep 0.8; :' "$long"
	assert_matches "$(command_lines)" "[0-9]+ sh -c 'sleep 0.8; :' x{16000,16384} CUT"
	assert_matches "$(command_lines)" '[0-9]+ sleep 0.8'
	flamerec report --comm sleep --time 50ms, -o part.frec
	assert_equal "$(command_lines part.frec | cut -d ' ' -f 2- | sort -u)" 'sleep 0.8'
}
