#!/usr/bin/env bats
# The exact call chain, by every awkward route and from every toolchain.

load helpers

# shellcheck source=tests/support/call_chains.sh
source "$ROOT/tests/support/call_chains.sh"

setup() {
	common_setup
	require_perf
}

# fold [RECORD FLAG...] -- COMMAND...: leaves the stacks in ./folded.
fold() {
	flamerec record -q "$@"
	flamerec collapse --no-inline >folded
}

# check_toolchain FLAG...
check_toolchain() {
	build_workload call_chains -fomit-frame-pointer "$@"
	# shellcheck disable=SC2086 # A list of words.
	fold -- ./call_chains spin 15 $COMMON_ROUTES
	assert_common_routes folded
}

# check_linking FLAG...: as a PIE, at a fixed address, and static.
check_linking() {
	check_toolchain "$@" -fPIE -pie
	check_toolchain "$@" -fno-PIE -no-pie
	check_toolchain "$@" -static
}

@test "gcc with bfd" {
	require_tool gcc
	CC=gcc check_linking -fuse-ld=bfd
}

@test "gcc with lld" {
	require_tool gcc ld.lld
	CC=gcc check_linking -fuse-ld=lld
}

@test "clang with bfd" {
	require_tool clang
	CC=clang check_linking -fuse-ld=bfd
}

@test "clang with lld" {
	require_tool clang ld.lld
	CC=clang check_linking -fuse-ld=lld
}

@test "mold" {
	require_tool mold
	check_linking -fuse-ld=mold
}

@test "frame pointers, unoptimised, as a static PIE" {
	check_toolchain -O0 -fno-omit-frame-pointer -static-pie
}

@test "only .debug_frame" {
	check_toolchain -fno-asynchronous-unwind-tables -fno-unwind-tables
}

@test "no .eh_frame_hdr" {
	check_toolchain -Wl,--no-eh-frame-hdr
}

@test "frame pointers and no CFI at all" {
	check_toolchain -g0 -fno-omit-frame-pointer -fno-asynchronous-unwind-tables -fno-unwind-tables
}

@test "a stripped program shows each function once, by its start" {
	require_tool nm strip
	build_workload call_chains -fomit-frame-pointer
	local chain='' name
	for name in main plain plain_inner work spin; do
		chain+=$(printf ';stripped[+]0x%x' "0x$(nm call_chains | awk -v name="$name" '$3 == name { print $1 }')")
	done
	strip -o stripped call_chains
	rm call_chains
	fold -- ./stripped spin 50 plain
	assert_chain folded "${chain##*;}" "stripped[+]0x[0-9a-f]+(;$SYSTEM)+$chain"
}

@test "lazy binding" {
	build_workload call_chains -fomit-frame-pointer -Wl,-z,lazy
	fold -- env LD_BIND_NOT=1 ./call_chains spin 150 binding
	assert_binding_route folded
}

@test "two libraries loaded in turn at one address" {
	build_workload call_chains -DWITH_DLOPEN -ldl
	build_workload -o first.so call_chains_plugin -shared -fPIC
	build_workload -o second.so call_chains_plugin -shared -fPIC -DENTRY=second_plugin -DFRAME_SIZE=900
	flamerec record -q -- ./call_chains spin 15 reload >addresses
	assert_equal "$(sort -u addresses | wc -l)" 1
	flamerec collapse --no-inline >folded
	assert_reloaded_routes folded
}

@test "exec of another program at the same addresses" {
	build_workload -o before call_chains -static
	build_workload -o after call_chains -static -O0
	fold -- ./before spin 20 plain exec ./after spin 20 allocation
	assert_chain folded "plain_inner;$WORK" "$FROM_START;plain;plain_inner;$WORK"
	assert_chain folded "allocate;$WORK" "$FROM_START;allocation;allocate;$WORK"
}

@test "frame pointers lead on from the end of the copy, up to the kernel's limit" {
	(($(</proc/sys/kernel/perf_event_max_stack) == 127)) || skip "needs the default depth limit"
	build_workload call_chains -fno-omit-frame-pointer
	fold -- ./call_chains spin 20 huge wide bottomless alternate
	assert_routes_beyond_the_copy folded
}

@test "without frame pointers, what lies beyond the copy is true or marked" {
	[[ $(uname -m) == x86_64 ]] || skip "needs a CPU type whose compilers drop frame records"
	build_workload call_chains -fomit-frame-pointer
	fold -- ./call_chains spin 60 huge wide alternate
	assert_chain folded "huge_frame;$WORK" "($FROM_START;huge|$(marked 'huge;'));huge_frame;$WORK"
	assert_chain folded "recurse_widely;$WORK" \
		"($FROM_START;wide;$(repeated 100 recurse_widely)|$(marked 'wide;(recurse_widely;)*')(;recurse_widely)+);$WORK"
	assert_chain folded "handler;$WORK" \
		"($FROM_START;alternate|$(marked 'alternate;'));fault_in_frame;$SYSTEM;handler;$WORK"
}

@test "--call-graph fp is complete only where the chain reaches the entry" {
	build_workload call_chains_bare -O0 -nostdlib -static -fno-stack-protector -fno-omit-frame-pointer
	fold --call-graph fp -- ./call_chains_bare
	assert_share '^[^;]+;_start;begin;allocate;spin$' folded 80

	build_workload call_chains -O0 -fno-omit-frame-pointer
	fold --call-graph fp -- ./call_chains spin 30 recursion
	assert_share '^[^;]+;\[truncated\];(recurse;)+work;spin$' folded 50
	refute_matches "$(<folded)" '_start;.*;spin '
}

@test "a 32-bit program" {
	build_workload call_chains_bare -m32 -nostdlib -static -fno-stack-protector || skip "needs cc -m32"
	./call_chains_bare || skip "needs a kernel that runs 32-bit programs"
	fold -- ./call_chains_bare
	assert_chain folded spin '_start;begin;allocate;spin'
}

@test "a 32-bit program with libc, a signal and its own vdso" {
	[[ -e /usr/lib32/libc.so.6 ]] || skip "needs a 32-bit libc"
	build_workload call_chains_i386 -m32 -fno-PIE -no-pie -nostdlib -fno-stack-protector /usr/lib32/libc.so.6
	fold -- ./call_chains_i386
	local chain="$FROM_START;($SYSTEM;)+compare;(kill|$SYSTEM);(($SYSTEM);)+handler;clock;.*"
	assert_share "^[^;]+;$chain" folded 80
	assert_chain folded 'handler;clock;.*' "$chain"
}

@test "a fiber is complete at its entry, and has no frame of its creator" {
	local flag
	for flag in -fomit-frame-pointer -fno-omit-frame-pointer; do
		build_workload fibers "$flag"
		fold -- ./fibers
		assert_fiber folded
	done
}

@test "Go, with its CFI and without" {
	require_tool go
	local flags
	for flags in '' -w; do
		go build -ldflags="$flags" -o program "$WORKLOADS/call_chains.go"
		fold -- ./program
		assert_chain folded 'main[.]spin' \
			'runtime[.]goexit[^;]*;(main[.]main[.][^;]+;)?main[.]worker;main[.]work;main[.]spin'
	done
}

# check_snapshots FLAG...: an ordinary user gets the stacks of waits from sp and pc alone.
check_snapshots() {
	require_nobody
	build_workload call_chains "$@"
	# shellcheck disable=SC2086 # A list of words.
	as_nobody flamerec record -q -- ./call_chains sleep 150 $WAITING_ROUTES raw
	flamerec collapse --no-inline --off-cpu >folded
	assert_snapshot_routes folded
}

@test "snapshots of code without frame pointers" {
	check_snapshots -fomit-frame-pointer
}

@test "snapshots of code with frame pointers" {
	check_snapshots -fno-omit-frame-pointer
}

@test "stacks pass over pages that the program never touched" {
	build_workload stack_gap -O1 -fomit-frame-pointer -fno-stack-clash-protection
	fold -- ./stack_gap
	assert_share ';main;hold_buffer[^;]*;spin' folded 70
	fold -- ./stack_gap thread
	assert_share '^stack_gap;[^[].*;hold_buffer[^;]*;spin' folded 70
}
