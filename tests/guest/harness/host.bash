# Usage: bash host.bash FILE FUNCTION
# Runs a guest test file's on_host or one of its host_test_ functions. Workloads are built for the
# guest, while the flamerec on PATH is the host's own.
set -e

# shellcheck source=tests/support/assertions.sh
source "$ROOT/tests/support/assertions.sh"
# shellcheck source=tests/support/workloads.bash
source "$ROOT/tests/support/workloads.bash"

export CC=$GUEST_TRIPLE-gcc CXX=$GUEST_TRIPLE-g++
PATH=$(cd "$ROOT" && realpath -m "$BUILD/static"):$PATH

skip() {
	echo "$*"
	exit 77
}

# For a file that prepares nothing.
on_host() {
	:
}

# shellcheck source=/dev/null
source "$1"
"$2"
