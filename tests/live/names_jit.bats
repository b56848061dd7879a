#!/usr/bin/env bats
# Generated code, named through perf-PID.map and jitdump.
# shellcheck disable=SC2154 # record.bash sets variables.

load helpers
load names
load record

setup() {
	common_setup
	require_perf
	contained=false
}

# Removes the files that the workload left in /tmp. The recording must not need them.
remove_jit_files() {
	[[ -e measured ]] || return 0
	$contained || rm -f "/tmp/perf-$(measured_total pid).map" "/tmp/jit-$(measured_total pid).dump"
	rm -f jit-*.dump
}

teardown() {
	remove_jit_files
	common_teardown
}

record_jit() {
	record_work "$@"
	remove_jit_files
	fold
}

assert_code_named() {
	assert_time heavy ';heavy code(;|$)'
	assert_time light ';light code(;|$)'
}

@test "a perf map names code, and only the names in use are recorded" {
	require_tool zstd
	build_workload names/compiler
	record_jit ./compiler map
	assert_code_named
	zstd -dc flamerec.frec | strings >text
	assert_matches "$(<text)" 'heavy code'
	refute_matches "$(<text)" 'idle code'
}

@test "a perf map that is written at exit names what ran before" {
	build_workload names/compiler
	record_jit ./compiler late
	assert_code_named
}

# start_lingering FLAG...: records a compiler that writes its map only once descriptor 8 is closed.
start_lingering() {
	build_workload names/compiler
	rm -f gate measured
	mkfifo gate
	exec 8<>gate
	background flamerec-record --no-sched "$@" -- sh -c 'exec ./compiler late linger <gate >measured' \
		2>recorder.log 8>&-
	recorder=$!
	wait_until grep -qs light measured
}

interrupt_recorder() {
	kill -INT "$recorder"
	wait_until grep -q 'waiting for sh' recorder.log
}

end_lingering() {
	exec 8>&-
	await_recorder 0
	remove_jit_files
}

@test "a map that is written at exit is used after -d" {
	start_lingering -d 2s
	wait_until grep -q 'waiting for sh' recorder.log
	end_lingering
	fold --strict
	assert_share ';(heavy|light) code(;|$)' folded 50
}

@test "after SIGINT the file is whole at once, and gains the names when the command ends" {
	start_lingering
	interrupt_recorder
	fold --strict
	assert_share ';\[jit\](;|$)' folded 80
	local before
	before=$(total_weight folded)
	end_lingering
	fold --strict
	assert_code_named
	assert_equal "$(total_weight folded)" "$before"
}

@test "late names reach the flight recorder's file, a rotation's last file and a pipe" {
	start_lingering --last 1h
	interrupt_recorder
	flamerec-collapse --strict >/dev/null
	end_lingering
	fold --strict
	assert_code_named

	start_lingering --rotate 1h -o app.frec
	# The last file has no generated code of its own.
	kill -USR2 "$recorder"
	wait_until compgen -G 'app-*Z.frec'
	interrupt_recorder
	assert_equal "$(compgen -G 'app-*Z.frec' | wc -l)" 2
	end_lingering
	fold --strict app-*Z.frec
	assert_code_named

	mkfifo pipe
	background cat pipe >piped
	local reader=$!
	start_lingering -o pipe
	interrupt_recorder
	end_lingering
	wait "$reader"
	fold --strict piped
	assert_code_named
}

@test "the wait for late names keeps no pipe open for ever, and SIGTERM ends it" {
	mkfifo pipe
	background cat pipe >piped
	local reader=$!
	start_lingering -o pipe
	interrupt_recorder
	wait_until grep -q 'closing the output' recorder.log
	wait "$reader"
	end_lingering
	flamerec-collapse --strict piped >/dev/null

	start_lingering
	interrupt_recorder
	kill -TERM "$recorder"
	await_recorder 143
	assert_matches "$(<recorder.log)" 'is left running'
	fold --strict
	exec 8>&-
}

@test "an address that is reused has each name in its time" {
	build_workload names/compiler
	record_jit ./compiler dump reuse
	assert_code_named
	record_jit ./compiler map reuse
	assert_code_named
}

@test "a forked child's code has the names that its parent gave it" {
	build_workload names/compiler
	record_jit ./compiler map fork
	assert_code_named
	record_jit ./compiler dump fork
	assert_code_named
}

@test "a container's map and jitdump are found, by its own id in its own /tmp" {
	require_containers
	contained=true
	build_workload names/compiler
	local mode
	for mode in map late dump; do
		in_container "mount -t tmpfs none /tmp && cp compiler /tmp && cd /tmp && ./compiler $mode"
		fold
		assert_code_named
	done
}

# assert_map_ignored SCRIPT: the script makes $map before the workload starts.
assert_map_ignored() {
	build_workload names/compiler
	echo '0 7fffffffffffffff wrong name' >wrong
	record_jit timeout 60 sh -ec "map=/tmp/perf-\$\$.map; rm -f \$map; $1; exec ./compiler none"
	assert_weight ';\[jit\](;|$)' folded "$(calculate "$(measured_total heavy) + $(measured_total light)")" 15
}

# shellcheck disable=SC2016 # For the workload's shell.
@test "a map that is stale, a FIFO, a symlink, huge or another user's is not used" {
	assert_map_ignored 'cp wrong $map; touch -d "1 minute ago" $map'
	assert_map_ignored 'mkfifo $map'
	assert_map_ignored 'touch wrong; ln -s "$PWD/wrong" $map'
	assert_map_ignored 'truncate -s 1T $map'
	require_root
	assert_map_ignored 'cp wrong $map; chown 65534 $map'
}

# shellcheck disable=SC2016 # For the workload's shell.
@test "a map's last line needs no newline, unless it ends where a buffer would" {
	build_workload names/compiler
	local start='map=/tmp/perf-$$.map; rm -f $map'
	record_jit sh -ec "$start; printf '0 7fffffffffffffff all code' >\$map; exec ./compiler none"
	assert_share ';all code(;|$)' folded 80
	assert_map_ignored 'printf "%4096s" "0 7fffffffffffffff cut na" >$map'
}

@test "Node.js, with a perf map and with a jitdump" {
	require_tool node
	local flag
	for flag in --perf-basic-prof --perf-prof; do
		record_jit node "$flag" --interpreted-frames-native-stack "$WORKLOADS/names/work.js"
		assert_time heavy 'timed [^;]*;(Builtins_[^;]*;)*[^;]*heavyWork ' 25
		assert_time light 'timed [^;]*;(Builtins_[^;]*;)*[^;]*lightWork ' 25
	done
}

@test "the JVM, which writes its map at exit" {
	require_tool java javac
	local flags=(-XX:+PreserveFramePointer -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit)
	java -XX:+UnlockDiagnosticVMOptions -XX:+PrintFlagsFinal -version 2>&1 |
		grep DumpPerfMapAtExit >/dev/null || skip "needs Java 17"
	javac -d . "$WORKLOADS/names/Work.java"
	record_jit java "${flags[@]}" -XX:CompileCommand=quiet '-XX:CompileCommand=dontinline,Work::*' Work
	assert_time heavy ';JavaMain;.*;int Work\.heavyWork\(int\)(;|$)' 25
	assert_time light ';JavaMain;.*;int Work\.lightWork\(int\)(;|$)' 25
}

# record_python FLAG...: the recorder would otherwise put its own frames in the place of these.
record_python() {
	flamerec-record -q --no-sched --no-python -- "$python" "$@" "$WORKLOADS/names/work.py" >measured
	remove_jit_files
	fold
}

assert_python_named() {
	assert_time heavy ';py::<module>:.*;py::Grid\.heavy_work:.*;py::spin:'
	assert_time light ';py::<module>:.*;py::light_work:.*;py::spin:'
}

@test "Python with -X perf" {
	find_python 12
	record_python -X perf
	assert_python_named
}

@test "Python with -X perf_jit" {
	find_python 13
	record_python -X perf_jit
	assert_python_named
}
