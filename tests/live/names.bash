# Shared by the tests of names. Their workloads, in tests/workloads/names, print "LABEL MILLISECONDS"
# for the CPU time that they measured in each function; at 999 Hz that is also its count of samples.

# record_work COMMAND...: leaves flamerec.frec, and the workload's own figures in `measured`.
record_work() {
	flamerec-record -q --no-sched -- "$@" >measured
}

# fold FLAG...: leaves `folded` and `warnings`.
fold() {
	timeout 60 flamerec-collapse "$@" >folded 2>warnings || fail "collapse failed: $(<warnings)"
}

# measured_total LABEL: the sum of its lines.
measured_total() {
	awk -v label="$1" '$1 == label { sum += $2 } END { print sum }' measured
}

# assert_time LABEL REGEX [PERCENT]: the matching stacks weigh what the workload measured.
assert_time() {
	assert_weight "$2" folded "$(measured_total "$1")" "${3:-15}" 10
}

assert_work_named() {
	assert_time heavy ';run_work;heavy_work(;|$)'
	assert_time light ';run_work;light_work(;|$)'
}

assert_work_inlined() {
	assert_work_named
	assert_time heavy ';heavy_work;outer_step;inner_step(;|$)'
}

assert_work_unnamed() {
	refute_matches "$(<folded)" 'heavy_work|light_work|inner_step|decoy'
}

# split_debug FILE: moves its symbols and debug info to FILE.debug.
split_debug() {
	objcopy --only-keep-debug "$1" "$1.debug"
	strip "$1"
}

build_id() {
	readelf -n "$1" 2>/dev/null | awk '/Build ID/ { print $3 }'
}

# file_by_build_id DEBUG_FILE FOLDER: moves it into FOLDER's build-id tree.
file_by_build_id() {
	local id
	id=$(build_id "$1")
	mkdir -p "$2/.build-id/${id:0:2}"
	mv "$1" "$2/.build-id/${id:0:2}/${id:2}.debug"
}

require_debuginfod() {
	require_tool python3
	/sbin/ldconfig -p | grep libdebuginfod.so.1 >/dev/null || skip "needs libdebuginfod"
}

# serve_debug_file FILE: moves it to a debuginfod server on loopback, and sets $server to the URL.
# The server lists what it is asked in `requests`.
serve_debug_file() {
	mkdir -p "served/buildid/$(build_id "$1")"
	mv "$1" "served/buildid/$(build_id "$1")/debuginfo"
	background python3 "$WORKLOADS/names/debuginfod.py" served >port 2>requests
	wait_until test -s port
	# shellcheck disable=SC2034 # The tests read it.
	server=http://127.0.0.1:$(<port)
	export DEBUGINFOD_CACHE_PATH=$PWD/cache no_proxy=127.0.0.1
}

# build_decoy OUTPUT [FLAG...]: another build of `work`, with other names at the same addresses.
build_decoy() {
	build_workload -o "$1" names/work -Dheavy_work=heavy_decoy -Dlight_work=light_decoy \
		-Dinner_step=inner_decoy -Wl,-z,now "${@:2}"
}

# find_python MINOR: sets $python to that Python 3 or a later one.
find_python() {
	for python in "${FLAMEREC_TEST_PYTHON:-python3}" python3.{14,13,12}; do
		"$python" -c "import sys, sysconfig
sys.exit(sys.version_info < (3, $1) or not sysconfig.get_config_var('PY_HAVE_PERF_TRAMPOLINE'))" \
			2>/dev/null && return
	done
	skip "needs Python 3.$1, on PATH or in FLAMEREC_TEST_PYTHON"
}

require_containers() {
	require_mount_namespace
	unshare --pid --fork true || skip "needs PID namespaces"
}

# in_container SCRIPT: records a shell script that has its own mounts and process ids.
in_container() {
	record_work unshare --mount --pid --fork sh -ec "$1"
}

# build_tool NAME: like build_workload, linked with the library of the programs under test.
build_tool() {
	# The lasting cache would not notice a change in the library.
	# shellcheck disable=SC2034 # build_workload reads it.
	local sanitizers=() WORKLOAD_CACHE=$BATS_SUITE_TMPDIR
	if nm "$BUILD_DIR/lib.a" 2>/dev/null | grep __asan >/dev/null; then
		sanitizers=("-fsanitize=address,undefined")
	fi
	build_workload "names/$1" -I"$ROOT/include" "${sanitizers[@]}" "$BUILD_DIR/lib.a" \
		-ldw -lelf -lzstd -llzma -lz -liberty -ldl
}
