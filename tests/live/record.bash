# What the recorder's own tests share.

# A program that is busy until it is stopped, and creates the file "ready" first.
BUSY=(sh -c ': >ready; while :; do :; done')
# One that is busy for a moment.
# shellcheck disable=SC2016 # The inner shell expands it.
BRIEF=(sh -c 'i=0; while [ $i -lt 50000 ]; do i=$((i + 1)); done')
export BUSY BRIEF

# start_recorder ARGUMENT...: sets $recorder, and returns once flamerec.frec has its first chunk.
start_recorder() {
	background flamerec-record "$@" 2>recorder.log
	recorder=$!
	wait_until test -s flamerec.frec
}

# await_recorder STATUS
await_recorder() {
	local ended=0
	wait "$recorder" || ended=$?
	((ended == $1)) || fail "the recorder gave $ended, not $1: $(cat recorder.log)"
}

# start_service ARGUMENT...: sets $service to a running tests/workloads/service.c.
start_service() {
	[[ -e service ]] || build_workload service
	background ./service "$@" >service.out
	# shellcheck disable=SC2034 # The tests read it.
	service=$!
	wait_until test -e ready
}

# assert_finished [FILE]: it is whole, and has its end record.
assert_finished() {
	flamerec-collapse --strict --wall "${1:-flamerec.frec}" >/dev/null
}

# info KEY [FILE]: a fact that the recording carries.
info() {
	flamerec-report --format json "${2:-flamerec.frec}" |
		jq -r --arg key "$1" 'first(.. | objects | select(has($key)) | .[$key])'
}
