# Fails the Nth allocation and the Nth write. Each run must end in the right answer, or say that
# something went wrong. Allocations are tried once for each call stack; EVERY_ALLOCATION=1 tries all.

load helpers

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	cc -O1 -D_GNU_SOURCE -shared -fPIC "$ROOT/tests/live/hostile/fail_allocation.c" -o fail.so
	build_workload three_jobs
	printf 'app;main;f 2\napp;main;g 1.5\n' | gzip >folded.gz
}

setup() {
	common_setup
	require_perf
	files=$BATS_FILE_TMPDIR
	[[ -e $files/real.frec ]] || (cd "$files" && flamerec record -q -F 99 --count task-clock -I 100 \
		-o real.frec -- sh -c './three_jobs; sleep 0.02')
	# The names in a recording are enough, and the C library's debug info takes long to read.
	recording=(--no-inline "$files/real.frec")
}

# Where the unwinder runs out of memory, it ends the stack and marks it.
shows_more_truncation() {
	[[ -n ${unwinds:-} ]] || return
	(($(weight '\[truncated]' out) > $(weight '\[truncated]' right))) ||
		# A stack that was marked already may end sooner.
		cmp -s <(grep -vF '[truncated]' out) <(grep -vF '[truncated]' right)
}

# judge WHAT STATUS: `out` is whole and right, or was warned of; or it is absent, with a reason.
judge() {
	local said
	said=$(<said)
	if (($2 == 0)); then
		cmp -s out right || [[ -s out && $said == *memory* ]] || shows_more_truncation ||
			fail "$1: a wrong answer: $said"
	elif (($2 > 2)); then
		fail "$1: status $2: $said"
	elif [[ -e out ]]; then
		fail "$1: it failed, and left a file"
	else
		[[ $said =~ [Mm]emory|No\ space ]] || fail "$1: an unclear error: $said"
	fi
}

# fail_allocations collapse|report FLAG...
fail_allocations() {
	local command=("flamerec-$1" "${@:2}" -o out) number status
	rm -f list
	LD_PRELOAD=$files/fail.so ALLOCATION_LIST=list "${command[@]}"
	mv out right
	assert_at_least "$(wc -l <list)" 20
	# Bats' tracing of each command would take most of the time.
	(
		trap - DEBUG
		bad=0
		while read -r number; do
			status=0
			LD_PRELOAD=$files/fail.so FAIL_ALLOCATION=$number "${command[@]}" 2>said || status=$?
			judge "$*: allocation $number" $status || bad=1
			((status)) || rm out
		done <list
		exit $bad
	)
}

# fail_writes collapse|report FLAG...
fail_writes() {
	local command=("flamerec-$1" "${@:2}" -o out) number count status
	strace -o calls -e trace=write "${command[@]}" 2>said
	mv out right
	count=$(grep -c '^write(' calls)
	for ((number = 1; number <= count; number++)); do
		status=0
		strace -o calls -e trace=write -e inject=write:error=ENOSPC:when=$number "${command[@]}" 2>said || status=$?
		judge "$*: write $number" $status
		rm -f out
	done
	assert_equal "$(find . -name '.flamerec*')" ''
}

@test "allocations: collapse" {
	fail_allocations collapse --wall "${recording[@]}"
}

@test "allocations: a comparison" {
	fail_allocations report --diff "$files/real.frec" "${recording[@]}"
}

@test "allocations: the summary" {
	fail_allocations report "${recording[@]}"
}

@test "allocations: the other views" {
	local view
	for view in top threads sched path stalls processes counters events; do
		fail_allocations report --view $view --format json "${recording[@]}"
	done
}

@test "allocations: lines and embedded source" {
	fail_allocations report --view annotate "$ROOT/tests/data/format-1-additions/source.frec"
}

@test "allocations: the other formats" {
	local format
	for format in svg html pprof trace prometheus; do
		fail_allocations report --format $format "${recording[@]}"
	done
}

@test "allocations: a copy of a recording, with no debug info to pack" {
	# Static, since the machine may have debug info for its C library.
	build_workload three_jobs -static -g0
	flamerec record -q -F 99 --count task-clock -I 100 -- ./three_jobs
	fail_allocations report --format frec flamerec.frec
}

@test "allocations: reading DWARF" {
	skip "known fault: libdw crashes, or drops inline frames, when an allocation fails"
}

@test "allocations: folded stacks, perf.data and its text" {
	fail_allocations collapse "$files/folded.gz"
	require_perf_tool
	private_perf record -q -N -B --no-bpf-event -z -e cpu-clock:u -F 199 --call-graph dwarf,2048 -- "$files/three_jobs"
	private_perf script --no-inline >script.txt
	fail_allocations collapse script.txt
	unwinds=1 fail_allocations collapse --no-inline perf.data
}

@test "allocations: pprof, and the stacks that tracers sum" {
	flamerec report -o profile.pb.gz --format pprof "$files/folded.gz"
	printf '@[\n    vfs_read+5\n    main+9\n, app]: 12\n' >bpftrace.txt
	printf '    vfs_read\n    --\n    main\n    -   app (7)\n        3\n' >bcc.txt
	printf '\t80 bytes in 5 allocations from stack\n\t\tmain+0x6d [app]\n' >memleak.txt
	# shellcheck disable=SC2016 # DTrace puts a backquote after the module.
	printf '  app\n              unix`read+0x4\n              app`main+0x8\n               12\n' >dtrace.txt
	fail_allocations collapse profile.pb.gz
	fail_allocations collapse bpftrace.txt bcc.txt dtrace.txt
	fail_allocations collapse memleak.txt
}

@test "allocations: the recorder" {
	local number status record=(flamerec-record -q -o out -- sh -c 'echo ran >ran')
	LD_PRELOAD=$files/fail.so ALLOCATION_LIST=list "${record[@]}"
	assert_at_least "$(wc -l <list)" 20
	# A run takes long, so only some are tried, spread over the list.
	awk -v step=$(($(wc -l <list) / ${RECORDER_RUNS:-40} + 1)) 'NR % step == 0' list >chosen
	while read -r number; do
		rm -f out ran
		status=0
		LD_PRELOAD=$files/fail.so FAIL_ALLOCATION=$number timeout 20 "${record[@]}" 2>said </dev/null || status=$?
		if ((status == 0)); then
			[[ -s ran ]] || fail "allocation $number: the command did not run"
			flamerec report --strict --view events out >/dev/null || fail "allocation $number: a bad file"
		else
			assert_equal "allocation $number: $status" "allocation $number: 125"
			assert_matches "allocation $number: $(<said)" '[Mm]emory'
		fi
	done <chosen
}

@test "writes: every format appears whole or not at all" {
	require_tool strace
	strace -o calls true || skip "needs ptrace"
	fail_writes collapse --wall "${recording[@]}"
	local format
	for format in text json svg html pprof trace prometheus frec; do
		fail_writes report --format $format "${recording[@]}"
	done
}

@test "a failed or killed reader leaves the old output as it was" {
	echo old >out.svg
	run prlimit --fsize=1000 flamerec report -o out.svg "${recording[@]}"
	assert_status 1
	mkfifo pipe
	background flamerec-report -o out.svg pipe
	# The output is opened before the input.
	exec 4>pipe
	kill -KILL $!
	wait $! || true
	assert_equal "$(<out.svg)" old
}

@test "no name for an input lets -o overwrite it" {
	cp "$files/real.frec" in.frec
	ln in.frec hard.frec
	ln -s in.frec soft.frec
	local call
	for call in '-o in.frec in.frec' '-o hard.frec in.frec' '-o soft.frec in.frec' '-o in.frec soft.frec' \
		'-o in.frec - <in.frec' 'in.frec >>in.frec' "--format svg -o in.frec --diff in.frec $files/real.frec"; do
		run sh -c "flamerec report $call"
		assert_status 1
		assert_matches "$output" 'also an input'
	done
	cmp in.frec "$files/real.frec"
}
