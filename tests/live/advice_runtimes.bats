#!/usr/bin/env bats
# The advice on truncated stacks and missing names fits the runtime, and following it works.
# shellcheck disable=SC2154 # record.bash sets variables.

load helpers
load advice
load names
load record

setup() {
	common_setup
	require_perf
}

teardown() {
	[[ ! -e measured ]] || rm -f "/tmp/perf-$(measured_total pid).map"
	common_teardown
}

# profile COMMAND...: leaves its stacks in `folded`, and the warnings in `said`.
profile() {
	record_work "$@"
	rm -f "/tmp/perf-$(measured_total pid).map"
	flamerec-collapse --no-inline >folded 2>said
}

compile_java() {
	require_tool java javac
	java -XX:+UnlockDiagnosticVMOptions -XX:+PrintFlagsFinal -version 2>&1 |
		grep DumpPerfMapAtExit >/dev/null || skip "needs Java 17"
	export CLASSPATH=$BATS_FILE_TMPDIR
	[[ -e $CLASSPATH/Work.class ]] ||
		javac -J-XX:TieredStopAtLevel=1 -d "$CLASSPATH" "$WORKLOADS/names/Work.java"
}

NOT_INLINING=(-XX:CompileCommand=quiet '-XX:CompileCommand=dontinline,Work::*')

@test "Java is told the JVM's flags" {
	compile_java
	# This JVM is gone before the recorder can read it. The next is recorded while it runs.
	record_stalled 'java -XX:TieredStopAtLevel=1 Work gated </dev/null >measured' -F 99
	hear flamerec-collapse --no-inline
	assert_said 'the JVM could not be read.*while it runs'
	profile java "${NOT_INLINING[@]}" Work gated <<<''
	assert_said 'start the JVM with -XX:\+PreserveFramePointer'
	refute_said 'node|debug symbols|omit-frame-pointer'
	local flags
	mapfile -t flags < <(grep -o -e '-XX:[+A-Za-z]*' said)
	profile java "${flags[@]}" "${NOT_INLINING[@]}" Work gated <<<''
	assert_time heavy ';JavaMain;.*;int Work\.heavyWork\(int\)(;|$)' 25
	refute_said 'truncated|no name'
}

has_worked() {
	(($(grep -c heavy measured) == $1))
}

@test "a JVM that was attached to is told to use jcmd" {
	compile_java
	require_tool jcmd
	mkfifo input
	background sh -c 'exec "$@" <>input >measured' sh java -XX:+PreserveFramePointer \
		"${NOT_INLINING[@]}" Work gated
	local jvm=$! round
	wait_until test -s measured
	for round in 1 2; do
		rm -f flamerec.frec
		start_recorder --no-sched -p "$jvm"
		echo >input
		wait_until has_worked $round
		((round == 1)) || follow 'with: (jcmd .*)'
		kill -INT "$recorder"
		await_recorder 0
		succeed flamerec-collapse --no-inline
	done
	assert_share ';int Work\.heavyWork\(int\)(;|$)' out 50
	refute_said 'no name'
}

@test "Node.js is told its own flags, and a function is then one row whatever its tier" {
	require_tool node jq
	profile node "$WORKLOADS/names/work.js"
	refute_said 'JVM|debug symbols'
	local flags
	read -ra flags <<<"$(advised 'start node with (.*)')"
	profile node "${flags[@]}" "$WORKLOADS/names/work.js"
	assert_time heavy ':[~^+*]heavyWork ' 25
	refute_said 'no name'
	flamerec report --view top -o top.json
	assert_equal "$(jq '.functions[] | select(.name | test("heavyWork")) | .total' top.json)" \
		"$(weight heavyWork folded)"
}

@test "tiers keep their spelling in folded lines, and flags match either spelling" {
	printf '%s\n' 'node;JS:~run a.js:1;JS:~hot a.js:2 1' "node;JS:^run a.js:1;JS:*hot a.js:2 2" \
		"node;JS:+'hot a.js:2 4" 'node;LazyCompile:*hot a.js:2;JS::Call 8' 'node;JS:*hot b.js:2 16' |
		LC_ALL=C sort >stacks
	flamerec collapse stacks | diff stacks -
	flamerec collapse --hide nothing stacks | diff stacks -
	succeed flamerec report --view top stacks
	assert_equal "$(grep -c 'hot a.js' out)" 1
	assert_matches "$(<out)" ' 7 .* 15  JS:hot a.js:2$'
	assert_matches "$(<out)" ' 16  JS:hot b.js:2$'
	assert_matches "$(<out)" ' JS::Call$'
	succeed flamerec report --function 'JS:*hot a.js:2' --grep 'JS:\^run' stacks
	assert_matches "$(<out)" ' 2  JS:run a.js:1$'
}

@test "Python needs no advice, unless it was recorded with --no-python" {
	find_python 12
	flamerec-record -q --no-python -- "$python" "$WORKLOADS/names/work.py" >measured
	succeed flamerec-collapse
	assert_said 'to name them, record without --no-python'
	refute_said 'debug symbols|-X perf'
	profile "$python" "$WORKLOADS/names/work.py"
	assert_time heavy ';Grid\.heavy_work \(work\.py\)'
	refute_said 'to name them|debug symbols'
}

@test "another tool's profile of Python is told to record again" {
	require_tool /usr/bin/python3
	hear flamerec collapse - < <(script_of python3 'g (/bin/python3.11)' 'f (/bin/python3.11)')
	follow 'record with: (flamerec record -- CMD), or' /usr/bin/python3 "$WORKLOADS/names/work.py"
	assert_folded 'heavy_work \(work\.py\)'
}

@test "a Python that is too new is told -X perf or its variable" {
	hear flamerec collapse - < <(script_of python3 'g (/bin/python3.15)' 'f (/bin/python3.15)')
	local flags variable
	read -ra flags <<<"$(advised 'start Python with ([^,]*),')"
	variable=$(advised 'or with (PYTHON.*)')
	find_python 12
	flamerec-record -q --no-python -- "$python" "${flags[@]}" "$WORKLOADS/names/work.py" >measured
	assert_folded ';py::Grid\.heavy_work:'
	refute_said Python
	rm -f "/tmp/perf-$(measured_total pid).map"
	flamerec-record -q --no-python -- env "$variable" "$python" "$WORKLOADS/names/work.py" >measured
	assert_folded ';py::spin:[^;]* [0-9]+' --runtime-frames hide
	refute_matches "$(grep py::spin out)" _PyEval_EvalFrameDefault
}

@test "an old Python is told why it has only C frames, unless its stacks end too soon to tell" {
	build_workload -o python3.9 deep_buffers -fomit-frame-pointer
	flamerec-record -q -- ./python3.9 >measured
	succeed flamerec-collapse
	assert_said 'Python 3.9 or older'
	local method
	for method in none fp; do
		flamerec-record -q --call-graph $method -- ./python3.9 >measured
		succeed flamerec-collapse
		refute_said 'Python 3.9 or older'
	done
}

@test "waits for the GIL lead to the function that held it" {
	require_kernel_perf
	require_tool /usr/bin/python3
	cat >gil.py <<-'EOF'
		import threading, time
		def hog():
		    while not done:
		        sum(range(1000000))
		done = False
		threading.Thread(target=hog).start()
		for _ in range(10):
		    time.sleep(0.001)
		done = True
	EOF
	flamerec-record -q -- /usr/bin/python3 -S gil.py
	flamerec-report >said
	follow '(flamerec record --wakers -- COMMAND) +# who holds the GIL' /usr/bin/python3 -S gil.py
	flamerec-report >said
	follow '(flamerec report .*[^ ]) +# who held the GIL' --format json
	assert_equal "$(jq -r '.gil_holders[0].where' out)" 'hog (gil.py)'
}

# script_of COMM FRAME...: perf script text of 200 samples of one stack, innermost frame first.
script_of() {
	local frames
	printf -v frames '\t10 %s\n' "${@:2}"
	# shellcheck disable=SC2059 # The format is used again for each time.
	printf "$1 7 1.%s: 1000000 cpu-clock:\n$frames\n" {100..299}
}

@test "in text too, each runtime gets its own advice" {
	hear flamerec collapse - < <(script_of python3 '[unknown] (/bin/python3.11)' 'f (/bin/python3.11)')
	assert_said 'flamerec record -- CMD, or start Python 3.12 or later with -X perf'
	refute_said 'debug symbols'
	hear flamerec collapse - < <(script_of python3 '[unknown] (/lib/fast.so)' 'f (/bin/python3.12)')
	assert_said 'with -X perf'
	assert_said 'no name; install their debug symbols where it was recorded'
	hear flamerec collapse - < <(script_of app '[unknown] (/tmp/perf-7.map)' 'f (/lib/libjvm.so)')
	assert_said DumpPerfMapAtExit
	hear flamerec collapse - < <(script_of luajit '[unknown] (/tmp/perf-7.map)')
	assert_said "no name; that is generated code, so look for the runtime's option"
}

@test "Java and JavaScript with no names get their advice even if they are never innermost" {
	local unnamed='[unknown] (/tmp/perf-7.map)'
	hear flamerec collapse - < <(script_of node 'write (/lib/libc.so.6)' "$unnamed" 'main (/bin/node)')
	assert_said '100% .* in or under functions with no name; start node with'
	hear flamerec collapse - < <(script_of java '[unknown] (/lib/libzip.so)' "$unnamed" 'f (/lib/libjvm.so)')
	assert_said DumpPerfMapAtExit

	# A stub that a perf map leaves out, or a C program's thunk, hides none of the user's functions.
	succeed flamerec collapse - < <(script_of java 'Shop.total (/tmp/perf-7.map)' "$unnamed" 'f (/lib/libjvm.so)')
	refute_said 'no name'
	succeed flamerec collapse - < <(script_of app 'serve (/bin/app)' "$unnamed" 'main (/bin/app)')
	refute_said 'no name'
}

@test "a runtime's users are not told to rebuild it, but where to see why its stacks were cut" {
	build_workload -o node deep_buffers -g0 -fno-asynchronous-unwind-tables -fno-unwind-tables \
		-fomit-frame-pointer
	profile ./node 3
	refute_said omit-frame-pointer
	follow 'truncated.*; for the causes, see: (.*)'
	assert_matches "$(<out)" '[1-9][0-9]* +unwind\.no_rule'
}

@test "C is told its compiler's flag, or to unwind without frame pointers" {
	build_workload deep_buffers -g0 -fno-asynchronous-unwind-tables -fno-unwind-tables \
		-fomit-frame-pointer
	profile ./deep_buffers 3
	build_workload deep_buffers -g0 -fno-asynchronous-unwind-tables -fno-unwind-tables \
		"$(advised 'building with ([^ ]*) would help')"
	profile ./deep_buffers 3
	assert_time bottom ';_start;.*;main(;descend)+;bottom'

	build_workload deep_buffers -fomit-frame-pointer
	flamerec-record -q --call-graph fp -- ./deep_buffers 3 >measured
	hear flamerec-collapse
	follow_flags 'truncated.*; record with (.*)' flamerec-record -- ./deep_buffers 3
	assert_folded ';_start;.*;main(;descend){4};bottom'
	refute_said truncated
}

@test "Rust is told rustc's flag" {
	require_tool rustc
	[[ $(uname -m) == x86_64 ]] || skip "needs x86-64, where rustc leaves out frame pointers"
	local build=(rustc -O -C panic=abort -C force-unwind-tables=no "$WORKLOADS/deep_buffers.rs")
	"${build[@]}"
	profile ./deep_buffers
	refute_said omit-frame-pointer
	# The frame pointer is still that of Rust's start-up code, 30 calls further out.
	assert_equal "$(weight ';main;deep_buffers::descend' folded)" 0
	local flags
	read -ra flags <<<"$(advised "RUSTFLAGS='([^']*)'")"
	"${build[@]}" "${flags[@]}"
	profile ./deep_buffers
	assert_share ';_start;.*;deep_buffers::bottom' folded 80
	refute_said truncated
}
