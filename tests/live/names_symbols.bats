#!/usr/bin/env bats
# The names that the recorder puts into the file, with no help from debug info.

load helpers
load names

setup() {
	common_setup
	require_perf
}

@test "the names are in the recording, and stay when the program is deleted" {
	build_workload names/work
	record_work ./work
	fold --no-inline
	assert_work_named
	mv folded before
	rm work
	fold --no-inline
	diff before folded
}

@test "only the names of recorded addresses are in the recording" {
	require_tool zstd
	build_workload names/work
	record_work ./work
	zstd -dc flamerec.frec | strings >text
	assert_equal "$(grep -c heavy_work text)" 1
	refute_matches "$(<text)" 'getaddrinfo|qsort'
}

@test "a stripped program's functions go by their start, so that their samples merge" {
	build_workload names/work -rdynamic
	local heavy light
	heavy=$(nm work | sed -n 's/^0*\(.*\) t heavy_work$/\1/p')
	light=$(nm work | sed -n 's/^0*\(.*\) t light_work$/\1/p')
	strip work
	record_work ./work
	fold
	assert_time heavy ";main;run_work;work\+0x$heavy(;|\$)"
	assert_time light ";main;run_work;work\+0x$light(;|\$)"
}

@test "MiniDebugInfo names a stripped program" {
	require_tool xz
	build_workload names/work
	split_debug work
	strip --strip-debug work.debug
	xz work.debug
	objcopy --add-section .gnu_debugdata=work.debug.xz work
	record_work ./work
	rm work
	fold
	assert_work_named
}

# assert_stubs_named FLAG...
assert_stubs_named() {
	build_workload names/stubs -fno-builtin "$@"
	record_work ./stubs
	fold --no-inline
	assert_time stub ';strlen@plt;([^;]*;)?linger(;|$)'
}

@test "PLT stubs are named, however the linker lays them out" {
	assert_stubs_named
	assert_stubs_named -Wl,-z,now
	assert_stubs_named -static
	[[ $(uname -m) != x86_64 ]] || assert_stubs_named -fcf-protection -Wl,-z,ibtplt
	require_tool ld.lld
	assert_stubs_named -fuse-ld=lld
}

@test "the vdso is named" {
	build_workload names/stubs -fno-builtin
	record_work ./stubs
	fold --no-inline
	assert_time clock ';read_clock;clock_gettime;__(vdso|kernel)_clock_gettime' 30
}

@test "kernel functions are named, by addresses that do not give away the layout" {
	require_kernel_perf
	grep -q '^f.* _stext$' /proc/kallsyms || skip "needs the addresses in /proc/kallsyms"
	record_work dd if=/dev/urandom of=/dev/null bs=1M count=64 status=none
	fold --no-inline
	assert_share ';read;.*;vfs_read;.*(random|chacha)' folded 70
	refute_matches "$(<folded)" '\[kernel'
	build_tool frame_dump
	./frame_dump flamerec.frec | grep '^\[kernel\]' | cut -f 2 >addresses
	assert_at_least "$(wc -l <addresses)" 10
	refute_matches "$(<addresses)" '^0x.{8}'
}
