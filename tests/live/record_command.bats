# The command runs as it would without the recorder, whatever happens to the recording.
# shellcheck disable=SC2016 # Inner shells expand what is in single quotes.
# shellcheck disable=SC2154 # `run` and record.bash set variables.
load helpers
load record

setup() {
	common_setup
	require_perf
}

# same_alone COMMAND...: it prints the same when recorded, from an unusual starting state.
same_alone() {
	local odd=(env --block-signal=USR1 --ignore-signal=CHLD --ignore-signal=HUP _=)
	ulimit -S -n 200
	"${odd[@]}" "$@" 7</dev/null <&- >alone
	"${odd[@]}" flamerec-record -- "$@" 7</dev/null <&- >recorded
	diff alone recorded
}

# has_waited REGEX MICROSECONDS: in flamerec.frec, which may still be growing.
has_waited() {
	(($(flamerec-collapse --off-cpu 2>/dev/null | weight "$1") >= $2))
}

@test "input and output pass through" {
	run --separate-stderr flamerec-record -q -- sh -c 'cat; echo complaint >&2' <<<'some input'
	assert_equal "$output" 'some input'
	assert_matches "$stderr" '^complaint$'
}

@test "signals, limits, descriptors, priority, mounts and environment are left alone" {
	same_alone grep -E '^(SigBlk|SigIgn|Umask|Cpus_allowed)' /proc/self/status
	same_alone cat /proc/self/limits
	same_alone ls /proc/self/fd
	same_alone nice
	same_alone readlink /proc/self/ns/mnt
	same_alone env
}

@test "Ctrl-C reaches the command once, and finishes the file" {
	require_tool script
	# The sleep at its end gives a second, wrong SIGINT the time to arrive.
	printf '%s\n' 'trap "echo got >>count" INT' ': >ready' \
		'until [ -e count ]; do :; done' 'sleep 0.3; exit 7' >patient.sh
	run script -qec 'exec env --default-signal=INT flamerec-record -- sh patient.sh' /dev/null \
		< <(wait_until test -e ready && printf '\003' && wait_until test -e count)
	assert_status 7
	assert_equal "$(cat count)" got
	assert_finished
}

@test "SIGINT is passed on, and finishes the file" {
	start_recorder -- "${BUSY[@]}"
	wait_until test -e ready
	kill -INT "$recorder"
	# A background job ignores SIGINT, so the command gets SIGTERM in its place.
	await_recorder 143
	assert_finished
}

@test "SIGTERM and SIGHUP finish the file, and leave the command running" {
	local signal
	mkfifo fifo
	for signal in TERM:143 HUP:129; do
		rm -f flamerec.frec ready unharmed
		start_recorder -- timeout 30 sh -c ': >ready; read -r line <fifo; : >unharmed'
		wait_until test -e ready
		kill "-${signal%:*}" "$recorder"
		await_recorder "${signal#*:}"
		assert_finished
		assert_matches "$(<recorder.log)" 'is left running'
		echo >fifo
		wait_until test -e unharmed
	done
}

@test "-d finishes the file on time, and leaves the command to end by itself" {
	mkfifo fifo
	start_recorder -d 300ms -- sh -c 'read -r line <fifo; exit 5'
	wait_until grep -q 'waiting for sh' recorder.log
	assert_finished
	echo >fifo
	await_recorder 5
	assert_at_least "$(flamerec-collapse --wall | total_weight)" 200000
}

@test "-D skips the warm-up, and a command that ends within it gets a warning" {
	mkfifo fifo
	cp /bin/sleep early
	start_recorder -D 1s -- sh -c './early 0.01; exec timeout 60 cat <>fifo'
	wait_until has_waited '^cat;' 450000
	kill -INT "$recorder"
	await_recorder 143
	refute_matches "$(flamerec-collapse --wall)" '^early;'
	run flamerec-record -q -D 1m -- true
	assert_status 0
	assert_matches "$output" 'nothing was recorded.*-D'
}

@test "a full disk, a size limit and a closed pipe are 125, and the command carries on" {
	# The command outlives the failure, which it learns of from the log that it is given.
	local command=(timeout 60 sh -c 'until grep -q "cannot write" "$0"; do sleep 0.05; done; echo >>finished')
	# shellcheck disable=SC2094 # The command reads what the recorder writes.
	background flamerec-record -o /dev/full -- "${command[@]}" full.log 2>full.log
	local full=$!
	run bash -c 'flamerec-record -o - -- "$@" pipe.log 2>pipe.log | true; exit "${PIPESTATUS[0]}"' \
		- "${command[@]}"
	assert_status 125
	assert_matches "$(cat pipe.log)" 'cannot write to standard output: Broken pipe'
	recorder=$full await_recorder 125
	assert_matches "$(cat full.log)" 'cannot write /dev/full: No space left'
	assert_equal "$(wc -l <finished)" 2

	run prlimit --fsize=100 flamerec-record -- true
	assert_status 125
	assert_matches "$output" 'File too large'
}

@test "an output that is not being read costs no samples" {
	require_kernel_perf
	mkfifo stalled
	exec 8<>stalled
	dd if=/dev/zero of=stalled bs=4096 oflag=nonblock 2>/dev/null || true
	build_workload names/work
	# Its 1.2 s of CPU time give more stacks than a ring holds, and outlast the first chunk.
	background flamerec-record -o stalled -- sh -c './work 400; : >finished' 2>recorder.log 8>&-
	recorder=$!
	wait_until test -e finished
	exec 9<stalled 8>&-
	cat <&9 >drained
	await_recorder 0
	assert_matches "$(cat recorder.log)" ', 0 lost'
}

@test "a signal ends the wait for an output that is never read" {
	mkfifo stalled
	exec 8<>stalled
	dd if=/dev/zero of=stalled bs=4096 oflag=nonblock 2>/dev/null || true
	run flamerec-record -o stalled -- sh -c 'kill $PPID'
	assert_status 125
	assert_matches "$output" 'gave up on the output'
}

@test "a command or a child that the kernel stops recording gets a warning" {
	require_kernel_perf
	require_nobody
	cp "$(type -P sleep)" unreadable
	chmod 711 unreadable
	run flamerec-record --user nobody -- ./unreadable 0.5
	assert_status 0
	assert_matches "$output" 'the kernel stopped recording it'

	run flamerec-record --user nobody -- sh -c './unreadable 0; true'
	assert_matches "$output" 'the kernel stopped recording it'
	assert_matches "$(flamerec-collapse --wall 2>&1)" 'the kernel stopped recording it'
	run flamerec-record --user nobody -- sh -c 'sleep 0; true'
	refute_matches "$output" 'stopped recording'
}

@test "--user runs the command as that user, with kernel stacks" {
	require_kernel_perf
	require_nobody
	run --separate-stderr flamerec-record --user nobody -- sh -c 'id -u; id -G; sleep 0.1'
	assert_equal "$output" "$(id -u nobody)"$'\n'"$(id -G nobody)"
	assert_at_least "$(flamerec-collapse --off-cpu | weight 'nanosleep.*;\[sleeping\]$')" 95000
	run as_nobody flamerec-record -o other.frec --user root -- true
	assert_status 125
	assert_matches "$output" 'only root'
}
