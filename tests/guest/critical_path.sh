# shellcheck shell=dash
# The critical path where other programs are watched too.

test_all_wakers_explain_a_timeout_as_advised() {
	mkfifo silent
	set -- sh -c 'read -r -t 1 line <>silent; true'
	flamerec record -q -- "$@"
	flamerec collapse --critical-path --no-inline 2>said >folded
	flag=$(sed -n 's/.*record as root with \(--wakers=all\)$/\1/p' said)
	flamerec record -q "$flag" -- "$@"
	flamerec report --view path --no-inline --format json >path.json
	assert_matches "$(grep '"cause": "poll"' path.json | grep '"sleeping"')" '"ended_by": "interrupt"'
}

test_the_path_of_a_whole_machine_ends_at_a_chosen_thread() {
	# shellcheck disable=SC2016 # The inner shell expands it.
	flamerec record -q -a --wakers -F 49 --call-graph fp -- sh -c 'echo $$; sleep 1; true' >pid
	flamerec collapse --critical-path="$(cat pid)" --no-inline >folded
	assert_at_least "$(weight '^sleep;' folded)" 950000
}
