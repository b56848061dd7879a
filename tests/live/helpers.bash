# What every live test needs; start a .bats file with `load helpers`. The programs under test come
# first on PATH, from $BUILD/bin. Each test starts in an empty directory of its own. A file
# that defines setup or teardown calls common_setup or common_teardown from it.

bats_require_minimum_version 1.5.0

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
BUILD_DIR=$(cd "$ROOT" && realpath -m "${BUILD:-build}")
BIN=$BUILD_DIR/bin
WORKLOAD_CACHE=$BUILD_DIR/workloads
RECORDINGS=$ROOT/tests/data/recordings
NOBODY=65534
# shellcheck source=scripts/lib/prelude.bash
CACHE_DIR=$(source "$ROOT/scripts/lib/prelude.bash" && echo "$CACHE")
PATH=$BIN:$PATH:$CACHE_DIR/bin
unset DEBUGINFOD_URLS
export GOCACHE=$WORKLOAD_CACHE/go

# shellcheck source=tests/support/assertions.sh
source "$ROOT/tests/support/assertions.sh"
# shellcheck source=tests/support/workloads.bash
source "$ROOT/tests/support/workloads.bash"

common_setup() {
	cd "$BATS_TEST_TMPDIR" || return
	background_pids=()
}

common_teardown() {
	local pid
	for pid in "${background_pids[@]}"; do
		# Only a child that has not been waited for still owns its id.
		if [[ $'\n'$(jobs -p)$'\n' == *$'\n'$pid$'\n'* ]]; then
			kill -KILL "$pid" 2>/dev/null || true
			wait "$pid" 2>/dev/null || true
		fi
	done
}

setup() {
	common_setup
}

teardown() {
	common_teardown
}

# background COMMAND...: starts a program, leaves its id in $!, and kills it when the test ends.
background() {
	"$@" 3>&- &
	background_pids+=("$!")
}

# require_tool PROGRAM...
require_tool() {
	local tool
	for tool; do
		command -v "$tool" >/dev/null || skip "needs $tool"
	done
}

# require_npm_package NAME...: lets require() find the packages of scripts/npm/test.json.
require_npm_package() {
	local name
	require_tool node
	export NODE_PATH=$CACHE_DIR/npm/test/node_modules
	for name; do
		[[ -d $NODE_PATH/$name ]] || skip "needs $name: run scripts/install-deps test"
	done
}

require_root() {
	((EUID == 0)) || skip "needs root"
}

# The caller can have mounts of its own. A container usually cannot, even as root.
require_mount_namespace() {
	require_root
	require_tool unshare
	unshare --mount true || skip "needs mount namespaces"
}

require_perf_tool() {
	require_tool perf
	((EUID != 0)) || require_mount_namespace
}

# private_perf ARGUMENT...: runs perf, in a mount namespace of its own if it has the privilege to
# mount tracefs, as it does unasked. Call require_perf_tool first.
private_perf() {
	if ((EUID == 0)); then
		unshare --mount --propagation private perf "$@"
	else
		perf "$@"
	fi
}

# Asks the kernel rather than flamerec, so that a broken recorder fails instead of skipping.
probe_perf_events() {
	local probe=$BATS_SUITE_TMPDIR/perf_probe
	[[ -e $probe ]] || CC=cc build_workload -o "$probe" perf_probe || return
	local refusal
	refusal=$("${@:2}" "$probe" "$1" 2>&1) || skip "needs perf events ($1): $refusal"
}

# The caller can sample its own processes in user mode.
require_perf() {
	probe_perf_events user
}

# The caller can sample the kernel and open tracepoints.
require_kernel_perf() {
	require_root
	probe_perf_events kernel
}

# Readies as_nobody: opens this test's directory to uid 65534, and copies the programs to where it
# can run them. Skips unless that user can sample its own processes.
require_nobody() {
	require_root
	require_tool setpriv
	chmod a+x "$BATS_RUN_TMPDIR" "$BATS_SUITE_TMPDIR" "${BATS_TEST_TMPDIR%/*}"
	chmod a+rwx "$BATS_TEST_TMPDIR"
	[[ -d $BATS_SUITE_TMPDIR/bin ]] || cp -r "$BIN" "$BATS_SUITE_TMPDIR/bin"
	probe_perf_events user as_nobody
}

# as_nobody COMMAND...: runs it as uid 65534 with no capabilities. Call require_nobody first.
as_nobody() {
	setpriv --reuid="$NOBODY" --regid="$NOBODY" --clear-groups \
		env HOME="$BATS_TEST_TMPDIR" PATH="$BATS_SUITE_TMPDIR/bin:/usr/bin:/bin" "$@"
}

# as_lone_user COMMAND...: like as_nobody, with a uid that no other test file has. All of a user's
# recordings share one allowance of locked memory, so a test that lowers 'ulimit -l' needs its own.
as_lone_user() {
	local file uid=60600
	for file in "$BATS_TEST_DIRNAME"/*.bats; do
		[[ $file < $BATS_TEST_FILENAME ]] && uid=$((uid + 1))
	done
	NOBODY=$uid as_nobody "$@"
}

# assert_status EXPECTED: after `run`; shows the output on a mismatch.
# shellcheck disable=SC2154 # `run` sets these.
assert_status() {
	((status == $1)) || fail "exit status $status, expected $1: $output ${stderr:-}"
}

# measured NAME: a figure from the "NAME VALUE" lines that a workload left in the file `measured`.
measured() {
	awk -v name="$1" '$1 == name { print $2 }' measured
}

# use_recording NAME: copies tests/data/recordings/NAME.frec to ./flamerec.frec.
use_recording() {
	cp "$RECORDINGS/$1.frec" flamerec.frec
}
