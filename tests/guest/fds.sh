# shellcheck shell=dash
# guests: arm64
# --fds and --argv with another machine's system calls, and for the whole system.

on_host() {
	build_workload fd_waits -O1
}

assert_kinds_are_named() {
	flamerec report --view sched --comm fd_waits --limit 100 >rows
	assert_matches "$(cat rows)" 'read +pipe +pipe:.[0-9]+., other end in peer/'
	assert_matches "$(cat rows)" 'read +udp +127.0.0.1:[0-9]+ -> 127.0.0.1:[0-9]+'
	assert_matches "$(cat rows)" 'read +unix +door'
	assert_matches "$(cat rows)" 'poll +fifo +[^ ]*/one, other end in peer/'
	assert_matches "$(cat rows)" 'epoll_p?wait +fifo +[^ ]*/another, other end in peer/'
	assert_matches "$(cat rows)" 'openat +fifo +[^ ]*/late'
	assert_matches "$(flamerec report --view events)" 'command line: ./fd_waits kinds'
}

test_root_names_each_kind_in_a_recording_of_the_machine() {
	ip link set lo up
	flamerec record -q --fds --argv -F 99 -a -- ./fd_waits kinds
	assert_matches "$(flamerec report --format json)" '"calls_traced": ?true'
	assert_kinds_are_named
}

test_an_ordinary_user_names_each_kind() {
	ip link set lo up
	set_sysctl kernel.perf_event_paranoid 2
	as_nobody flamerec record -q --fds --argv -F 99 -- ./fd_waits kinds
	assert_kinds_are_named
}

test_a_replaced_descriptor_does_not_get_the_new_name() {
	flamerec record -q --fds -F 99 -- ./fd_waits swap
	flamerec report --view sched >rows
	assert_matches "$(cat rows)" ' read '
	refute_matches "$(cat rows)" '/b, other end'
}
