#!/usr/bin/env bats
# Programs with a known call graph, in the runtimes that make their own code or stacks.

load helpers

setup() {
	common_setup
	require_perf
	[[ $(uname -m) == x86_64 ]] || skip "needs x86-64, where stubs and changes of stack are followed"
	# A current Go first compiles its whole runtime, so all build folders share the result.
	export GOCACHE=$CACHE_DIR/go-build
}

teardown() {
	[[ ! -s pid ]] || rm -f "/tmp/perf-$(<pid).map"
	common_teardown
}

# fold COMMAND...: leaves the stacks, less their kernel frames, in ./folded, and the warnings in
# ./warnings.
fold() {
	# shellcheck disable=SC2016 # For the inner shell.
	flamerec record -q -F 2000 -- sh -c 'echo $$ >pid && exec "$@"' sh "$@"
	fold_again
}

# fold_again [FLAG...]
fold_again() {
	flamerec collapse --no-inline --kernel "$@" 2>warnings | sed -E 's/;[^;]*_\[k\]//g' >folded
}

# assert_true_calls PART CHAIN [PART CHAIN...]: there are stacks that match each PART, and those of
# them that do not match its CHAIN are at most 0.5% of the samples.
assert_true_calls() {
	: >false
	while (($#)); do
		assert_at_least "$(weight "$1" folded)" 1
		PART=$1 CHAIN=$2 awk '{ stack = $0; sub(/ [^ ]*$/, "", stack) }
			stack ~ ENVIRON["PART"] && stack !~ ENVIRON["CHAIN"]' folded >>false
		shift 2
	done
	assert_at_most "$(total_weight false)" "$(calculate "$(total_weight folded) * 0.005")" ||
		fail "$(heaviest_stacks false)"
}

# nested FRAME...: a pattern for the rest of a stack that has the first few of these frames.
nested() {
	(($# == 0)) || echo "(;$1$(nested "${@:2}"))?"
}

# java_method NAME: interpreted methods have no names, nor has code that was freed before the exit.
java_method() {
	echo "(Interpreter|\\[jit\\]|[a-z]+ CallGraph[^;]*[.]$1[(][^;]*)"
}

fold_java() {
	java -XX:+UnlockDiagnosticVMOptions -XX:+PrintFlagsFinal -version 2>&1 |
		grep DumpPerfMapAtExit >/dev/null || skip "needs Java 17"
	[[ -e CallGraph.class ]] || javac -J-XX:TieredStopAtLevel=1 -d . "$WORKLOADS/CallGraph.java"
	fold java -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit -XX:CompileCommand=quiet \
		'-XX:CompileCommand=dontinline,CallGraph*::*' "$@" CallGraph
}

@test "a JVM's stacks are marked until it is given the flag that the warning names" {
	require_tool java javac
	local leaf chain innermost=';([a-z]+ CallGraph[^;]*|vtable[^;]*)$' flag
	leaf="($(java_method leaf)|vtable[^;]*)"
	chain=";JavaMain;.*;([^;]*[sS]tub[^;]*);$(java_method main)"
	chain+="$(nested "$(java_method outer)" "$(java_method middle)" "$(java_method inner)" "$leaf")\$"

	fold_java
	assert_true_calls "$innermost" "^[^;]+;\\[truncated\\];[^;]+\$"
	refute_matches "$(<warnings)" omit-frame-pointer
	flag=$(grep -o -e '-XX:[+A-Za-z]*' warnings)

	fold_java "$flag"
	assert_true_calls "$innermost" "$chain"
	assert_at_most "$(share '\[truncated\]' folded)" 1
	refute_matches "$(<warnings)" truncated
}

@test "Node.js has whole and true stacks" {
	require_tool node
	local name frames=()
	for name in outer middle inner leaf; do
		frames+=("[A-Za-z]+:.?$name [^;]*")
	done
	fold node --perf-basic-prof --no-turbo-inlining --interpreted-frames-native-stack \
		"$WORKLOADS/call_graph.js"
	assert_true_calls ':.?(outer|middle|inner|leaf) [^;]*$' \
		"^[^;]+;_start;.*:.? [^;]*call_graph[.]js:1:1$(nested "${frames[@]}")\$" \
		'call_graph[.]js.*;Builtins_LoadIC[^;]*Megamorphic$' ':.?leaf [^;]*;Builtins_LoadIC[^;]*$'
	assert_at_most "$(share '\[truncated\]' folded)" 1

	# One helper thread waits all along, under a buffer whose pages it has never touched.
	fold_again --off-cpu --state sleeping
	assert_true_calls ';uv__io_poll;epoll' ';uv_run;uv__io_poll;'
}

FROM_GO_MAIN='^[^;]+;runtime[.]goexit[^;]*;runtime[.]main;main[.]main'

# check_go COMMAND: built with its symbols and CFI, and without.
check_go() {
	local flags
	for flags in '' '-s -w'; do
		"$1" build -ldflags="$flags" -o program "$WORKLOADS/call_graph.go"
		fold ./program
		assert_true_calls \
			';main[.](outer|middle|inner|leaf)$' \
			"$FROM_GO_MAIN$(nested main.outer main.middle main.inner main.leaf)\$" \
			';time[.]now(;|$)' "$FROM_GO_MAIN;(main[.]readClock;)?time[.]Now;" \
			';runtime[.]ReadMemStats[.]func1(;|$)' \
			"$FROM_GO_MAIN;main[.]readStatistics;runtime[.]ReadMemStats;runtime[.]systemstack[^;]*;" \
			';runtime[.]gcBgMarkWorker[.]func2(;|$)' \
			';runtime[.]goexit[^;]*;([^;]*gowrap1;)?runtime[.]gcBgMarkWorker;runtime[.]systemstack'
		assert_at_most "$(share '\[truncated\]' folded)" 2

		fold_again --off-cpu --state sleeping
		assert_at_least "$(weight '^[^;]+;runtime[.]mcall;runtime[.]park_m;' folded)" 1
		assert_equal "$(weight '^[^;]+;.*;runtime[.](mcall|morestack[^;]*);' folded)" 0
		assert_matches "$(<warnings)" 'measures threads, not goroutines'
	done
}

# fold_cgo COMMAND CFLAGS
fold_cgo() {
	CGO_ENABLED=1 CC=${CC:-cc} CGO_CFLAGS=$2 "$1" build -o program "$WORKLOADS/call_graph_cgo.go"
	fold ./program
}

assert_go_callers_of_c() {
	local to_c='[^;]*_Cfunc_[^;]*;runtime[.]cgocall;runtime[.]asmcgocall[^;]*'
	assert_true_calls ';c_spin$' "$FROM_GO_MAIN;main[.]work;$to_c;c_work;c_spin\$"
	((EUID == 0)) || return 0
	fold_again --off-cpu --state sleeping
	assert_true_calls ';c_wait;' "$FROM_GO_MAIN;main[.]wait;$to_c;c_wait;"
}

@test "the installed Go: the system stack leads back, and the scheduler does not" {
	require_tool go
	check_go go
}

@test "a current Go: the system stack leads back, and the scheduler does not" {
	require_tool go-current
	check_go go-current
}

@test "the installed Go: C code has its Go callers once it is built as the warning says" {
	require_tool go
	fold_cgo go -O2
	assert_true_calls ';c_spin$' "^[^;]+;\\[truncated\\];runtime[.]asmcgocall[^;]*;c_work;c_spin\$"
	fold_cgo go "$(sed -n "s/.*CGO_CFLAGS='\\([^']*\\)'.*/\\1/p" warnings)"
	assert_go_callers_of_c
}

@test "a current Go: C code has its Go callers" {
	require_tool go-current
	fold_cgo go-current '-O2 -fno-omit-frame-pointer'
	assert_go_callers_of_c

	# Where those are out of reach, the scheduler does not take their place.
	DEEP=1 fold ./program
	assert_at_least "$(weight ';c_fill$' folded)" 1
	assert_equal "$(weight ';runtime[.](mcall|morestack|mstart|rt0_go).*;c_fill$' folded)" 0
}
