# shellcheck shell=sh
# The call chains that tests/workloads/call_chains.c must show, for the live and the guest tests.
# Each check takes a file of folded stacks.

# A frame in libc, the loader or the vdso, whose name depends on the debug info that is installed.
SYSTEM='(_[^;]*|[^;]*[+]0x[0-9a-f]+|[mq]sort[^;]*|clone3?|start_thread|thread_start|clock_[^;]*|usleep)'
# Not every awk can count repeats.
TO_MAIN="$SYSTEM;($SYSTEM;)?main"
FROM_START="_start;$TO_MAIN"
# A sleep may end in kernel frames, and ends in its kind.
WORK="work;(spin|$SYSTEM(;.*)?;\\[(sleeping|blocked)\\])"

# assert_chain FILE PART CHAIN: some stacks end in PART, and each of those is exactly CHAIN.
assert_chain() {
	chain_all=$(weight "(^|;)$2\$" "$1")
	[ "$chain_all" -gt 0 ] || fail "no stack ends in '$2': $(heaviest_stacks "$1")" || return
	[ "$(weight "^[^;]+;$3\$" "$1")" = "$chain_all" ] ||
		fail "expected only '$3', got: $(grep -E "(^|;)$2 [0-9]+\$" "$1" | cut -c 1-900)"
}

# assert_route FILE CALLER FRAMES: work() under CALLER is reached from main() through FRAMES.
assert_route() {
	assert_chain "$1" "$2;$WORK" "$FROM_START;$3;$WORK"
}

# repeated COUNT FRAME
repeated() {
	yes "$2" | head -n "$1" | tr '\n' ';' | sed 's/;$//'
}

WAITING_ROUTES='plain recursion callback allocation realignment signalled thread'

assert_waiting_routes() {
	assert_route "$1" plain_inner 'plain;plain_inner'
	assert_route "$1" recurse "recursion;$(repeated 200 recurse)"
	assert_route "$1" compare "callback;($SYSTEM;)+compare"
	assert_route "$1" allocate 'allocation;allocate'
	assert_route "$1" realign 'realignment;realign'
	assert_route "$1" handler "signalled;fault;$SYSTEM;handler"
	assert_chain "$1" "thread_main;$WORK" "$SYSTEM;$SYSTEM;thread_main;$WORK"
}

# shellcheck disable=SC2034 # For the tests that load this file.
COMMON_ROUTES="$WAITING_ROUTES vforking framed frameless jit vdso"

assert_common_routes() {
	assert_waiting_routes "$1"
	assert_route "$1" vfork_child 'vforking;vfork_child'
	assert_route "$1" framed_assembly 'framed;framed_assembly'
	assert_route "$1" frameless_assembly 'frameless;frameless_assembly'
	assert_route "$1" jit_callee 'jit;[^;]+;jit_callee'
	assert_chain "$1" 'vdso;.*clock_gettime;.*' "$FROM_START;vdso;(cpu_time;)?[^;]*clock_gettime;.*"
}

# For "$WAITING_ROUTES raw", asleep.
assert_snapshot_routes() {
	assert_waiting_routes "$1"
	assert_chain "$1" 'syscall;[^;]+' "$FROM_START;raw;raw_wait;syscall;[^;]+"
}

# For tests/workloads/fibers.c.
assert_fiber() {
	assert_chain "$1" 'fiber;spin' "$SYSTEM;fiber;spin"
}

assert_binding_route() {
	assert_chain "$1" 'binding;.*' "$FROM_START;binding;.*"
	# Under the resolver's own frame.
	assert_share ";binding;$SYSTEM;$SYSTEM" "$1" 10
	assert_at_most "$(share '\[truncated\]' "$1")" 5
}

assert_reloaded_routes() {
	assert_route "$1" first_callee 'reload;first_plugin;first_callee'
	assert_route "$1" second_callee 'reload;second_plugin;second_callee'
}

# marked CALLERS: a marker for missing frames, after no frames but main() and some of CALLERS.
marked() {
	printf '%s' "(\\[truncated\\]|_start;($SYSTEM;)*(main;($1)?)?\\[gap\\])"
}

# The kernel's chain gets as far as main()'s caller, and further if libc keeps frame pointers.
# What lies beyond is joined, or else marked as missing.
BY_CHAIN="(\\[truncated\\]|_start|_start;\\[gap\\]);$TO_MAIN"

# For 'huge wide bottomless alternate', built with frame pointers.
assert_routes_beyond_the_copy() {
	assert_chain "$1" "huge_frame;$WORK" "$BY_CHAIN;huge;huge_frame;$WORK"
	assert_chain "$1" "handler;$WORK" "$BY_CHAIN;alternate;fault_in_frame;$SYSTEM;handler;$WORK"
	assert_chain "$1" "wide;.*;$WORK" "$BY_CHAIN;wide;$(repeated 100 recurse_widely);$WORK"
	# The chain is shorter than the copy here, so the outer frames can only come from a join.
	assert_chain "$1" "recurse_widely;$WORK" \
		"($BY_CHAIN;wide;$(repeated 100 recurse_widely)|$FROM_START;bottomless;$(repeated 2000 recurse_widely)|$(marked 'bottomless;(recurse_widely;)*');recurse_widely(;recurse_widely)*);$WORK"
}
