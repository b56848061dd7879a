#!/usr/bin/env bats
# Names and stacks survive a hard limit on descriptors that is lower than the number of libraries.

load helpers
load names

LIBRARIES=60

setup() {
	common_setup
	require_perf
	build_workload names/plugins -ldl
	build_workload -o work.so names/work -shared -fPIC -fomit-frame-pointer -Wl,--build-id=none
	for n in $(seq $LIBRARIES); do
		objcopy --redefine-sym "heavy_work=heavy_$n" work.so "lib$n.so"
	done
}

assert_all_named() {
	assert_equal "$(grep -Eo ';_start;.*;main;run_work;heavy_[0-9]+' folded | sort -u | wc -l)" $LIBRARIES
	refute_matches "$(<warnings)" 'ulimit|was not found'
}

@test "in the recorder" {
	(ulimit -n $((40 + 6 * $(getconf _NPROCESSORS_CONF))) && record_work ./plugins ./lib*.so)
	rm lib*.so
	fold
	assert_all_named
}

@test "in the import of a perf.data" {
	require_perf_tool
	private_perf record -q -N -e cpu-clock -F 999 --call-graph dwarf -m 8M ./plugins ./lib*.so >measured
	(ulimit -n 24 && fold --no-inline perf.data)
	assert_all_named
}
