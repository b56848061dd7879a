#!/usr/bin/env bats
# record --fds: each wait under the right name, and never under a wrong one.

load helpers
load advice

setup() {
	common_setup
	require_perf
	require_tool jq
	build_workload fd_waits -O1
	here=$(pwd -P)
}

# A container may allow tracepoints, and still have no tracefs.
record_traced() {
	require_kernel_perf
	flamerec record -q --fds "$@" >measured 2>said
	! grep -q 'raw_syscalls.* out of reach' said || skip "needs the tracepoints of system calls"
}

# Leaves a line "CALL KIND NAME PEER MICROSECONDS WAITS" in `rows` for each thing that the main
# thread waited on, with tabs between the fields.
list_rows() {
	flamerec report --view sched --comm fd_waits --limit 100 --format json >sched.json
	jq -r '.waited_on.descriptors[] |
		[.call, .kind, .name, .peer.comm // "-", (.ns / 1000 | floor), .waits] | @tsv' sched.json >rows
}

# sum_of FIELD REGEX: over the rows whose first four fields, joined by spaces, match.
sum_of() {
	pattern=$2 awk -F '\t' -v field="$1" \
		'($1 " " $2 " " $3 " " $4) ~ "^" ENVIRON["pattern"] "$" { sum += $field } END { print sum + 0 }' rows
}

# assert_read NAME REGEX PART: the rows hold what the workload measured for NAME. Where each wait
# must be caught while it lasts, one in PART is enough.
assert_read() {
	local least most named
	read -r _ least most < <(grep "^$1 " measured)
	named=$(sum_of 5 "read $2")
	((named >= least * 9 / 10 / $3 && named <= most + 2000)) ||
		fail "$2 has $named us, not $least to $most: $(<rows)"
}

# assert_socket LINE KIND ADDRESS PART: for that line of the workload's output.
assert_socket() {
	local ports
	ports=$(sed -n "$1s/ .*//p" measured)
	assert_read "$ports" "$2 $3:${ports%-*} -> $3:${ports#*-} -" "$4"
}

assert_each_is_named() {
	list_rows
	assert_read first "fifo $here/first peer" "$1"
	assert_read second "fifo $here/second peer" "$1"
	assert_socket '$' tcp 127.0.0.1 "$1"
	assert_equal "$(sum_of 6 'fsync file .*')" "$(sum_of 6 "fsync file $here/data -")"
}

assert_kinds_are_named() {
	list_rows
	assert_read pipe 'pipe pipe:.[0-9]+. peer' "$1"
	assert_read door "unix door .*" "$1"
	local lines
	lines=$(wc -l <measured)
	((lines == 3)) || assert_socket 2 tcp '.::1.' "$1"
	assert_socket $((lines - 1)) udp 127.0.0.1 "$1"
	assert_at_least "$(sum_of 6 "p?poll fifo $here/one peer")" 1
	assert_at_least "$(sum_of 6 "p?poll several $here/one, $here/another -")" 1
	assert_at_least "$(sum_of 6 "epoll_p?wait fifo $here/another peer")" 1
	assert_at_least "$(sum_of 6 "epoll_p?wait several epoll set [0-9]+ -")" 1
	assert_at_least "$(sum_of 6 "open(at)? (fifo|file) $here/late -")" 1
}

@test "two FIFOs, a file's fsync and a loopback socket each get their name, beside a running thread" {
	record_traced -- ./fd_waits threads
	assert_each_is_named 1
	assert_within "$(sum_of 6 "fsync file $here/data -")" "$(measured fsync)" 10
	assert_matches "$(flamerec report)" ' read +fifo +[^ ]*/second, other end in peer/[0-9]+$'
	flamerec report -o out.trace.json
	assert_equal "$(jq -r '[.traceEvents[].args.waited_on | select(.kind == "fifo") | .name] | unique[]' out.trace.json)" \
		"$here/first"$'\n'"$here/second"
}

@test "an ordinary user gets the same names for a program with one thread" {
	require_nobody
	as_nobody flamerec record -q --fds -- ./fd_waits each >measured
	assert_each_is_named 3
}

@test "pipes, IPv6, UDP, Unix sockets, sets and the opening of a FIFO are named in another network namespace" {
	require_mount_namespace
	require_tool ip
	record_traced -- unshare --net sh -c 'ip link set lo up && exec ./fd_waits kinds'
	assert_kinds_are_named 1
}

@test "an ordinary user gets those names too, in a PID namespace" {
	require_mount_namespace
	require_nobody
	unshare --pid --fork --mount-proc setpriv --reuid="$NOBODY" --regid="$NOBODY" --clear-groups \
		"$BATS_SUITE_TMPDIR/bin/flamerec" record -q --fds -- ./fd_waits kinds >measured
	assert_kinds_are_named 3
}

assert_both_ports_are_named() {
	list_rows
	assert_socket 1 udp 127.0.0.1 "$1"
	assert_socket 2 udp 127.0.0.1 "$1"
}

@test "a UDP socket that is connected to another port does not keep its first name" {
	record_traced -- ./fd_waits reconnect
	assert_both_ports_are_named 1
	require_nobody
	rm flamerec.frec
	as_nobody flamerec record -q --fds -- ./fd_waits reconnect >measured
	assert_both_ports_are_named 3
}

# Prints "FUNCTION FIFO" once for each pair that the named waits have. The function is the truth.
pairs_of_named_waits() {
	flamerec report --view events --no-inline --state sleeping,blocked --format json | jq -r '
		[.events[] | select(.waited_on.kind == "fifo") |
			((.stack // [])[] | select(test("^read_[ab]$"))) + " " + (.waited_on.name | sub(".*/"; ""))] |
		unique | join(", ")'
}

@test "a number that is used for two FIFOs in turn never gives one the other's name" {
	record_traced -- ./fd_waits reuse
	assert_equal "$(pairs_of_named_waits)" 'read_a a, read_b b'
	require_nobody
	rm a b flamerec.frec
	as_nobody flamerec record -q --fds -- ./fd_waits reuse
	assert_equal "$(pairs_of_named_waits)" 'read_a a, read_b b'
}

assert_swap_is_unknown() {
	list_rows
	assert_equal "$(sum_of 6 "read fifo $here/b .*")" 0
	assert_at_least "$(sum_of 6 "(read)? (unproven|unseen|fifo $here/a) .*")" 40
}

@test "a descriptor that another thread replaces during the wait does not get the new name" {
	record_traced -- ./fd_waits swap
	assert_swap_is_unknown
	require_nobody
	rm a b flamerec.frec
	as_nobody flamerec record -q --fds -- ./fd_waits swap
	assert_swap_is_unknown
}

@test "the summary suggests --fds, and then root for what stays unknown" {
	require_nobody
	as_nobody flamerec record -q -- ./fd_waits each
	flamerec report >said
	follow '(flamerec record --fds -- COMMAND) +#' ./fd_waits each
	assert_matches "$(flamerec report)" '/second, other end'

	rm first second data flamerec.frec*
	as_nobody flamerec record -q --fds -- ./fd_waits threads
	assert_matches "$(flamerec report | tr -s ' \n' ' ')" 'of which [0-9.]+% is unknown.* To name them, record as root'
	list_rows
	assert_at_least "$(jq .waited_on.unknown_percent sched.json)" 5
}

has_named_wait() {
	flamerec report --format json "$@" 2>/dev/null |
		jq -e --arg name "$here/bell" '.waited_on.descriptors[0].name == $name' >/dev/null
}

has_three_files() {
	(($(compgen -G 'flamerec-*Z.frec' | wc -l) >= 3))
}

@test "a wait from before the attach is named in a later rotated file, and in a copy of its middle" {
	mkfifo bell
	background sh -c 'exec <>bell; : >ready; read -r line'
	local target=$!
	wait_until test -e ready
	background flamerec-record -q --fds --rotate 200ms -p "$target"
	local recorder=$!
	wait_until has_three_files
	echo >bell
	wait "$recorder"
	local files=(flamerec-*Z.frec)
	has_named_wait "${files[2]}"
	flamerec report "${files[@]}" --time 450ms,500ms -o part.frec
	has_named_wait part.frec
}

@test "--fds needs the waits" {
	run -125 flamerec record --fds --no-sched -- true
	assert_matches "$output" '--fds needs the waits'
}
