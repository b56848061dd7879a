# What each script starts with: where things are, and how to complain.

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
# Downloads and lint results. It outlives the checkout, and may be deleted at any time.
CACHE=${FLAMEREC_CACHE:-${XDG_CACHE_HOME:-${HOME:-/tmp}/.cache}/flamerec}
JOBS=${FLAMEREC_JOBS:-$(nproc)}
# Relative to ROOT, unless absolute.
BUILD=${BUILD:-build}
export ROOT CACHE JOBS BUILD
# A calling make's variables still reach ours, through the environment.
unset MAKEFLAGS MAKELEVEL MFLAGS

say() {
	printf '%s: %s\n' "${0##*/}" "$*" >&2
}

die() {
	say "$@"
	exit 1
}

# Prints the comment that opens the running script.
print_usage() {
	sed -n '2,/^[^#]/s/^# \{0,1\}//p' "$0"
}

wrong_call() {
	say "$* (see $0 --help)"
	exit 2
}

digest() {
	sha256sum | cut -c 1-32
}
