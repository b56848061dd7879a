# shellcheck shell=sh
# Checks on numbers, text and folded stacks. This is POSIX shell because both the live tests (bash)
# and the guest tests (busybox) use it. Every REGEX is an extended one.

# fail MESSAGE...
fail() {
	printf '%s\n' "$*" >&2
	return 1
}

# weight REGEX [FILE]: the summed weight of the folded lines whose stack matches. The stack is the
# line less its weight, so 'main;spin$' selects a leaf. Reads standard input without FILE.
weight() {
	STACK_PATTERN=$1 awk '
		{ weight = $NF; sub(/ [^ ]*$/, "") }
		$0 ~ ENVIRON["STACK_PATTERN"] { sum += weight }
		END { printf "%.0f\n", sum }' "${2:--}"
}

# total_weight [FILE]
total_weight() {
	weight . "$@"
}

# share REGEX FILE: the matching stacks' percentage of all weight. Fails on an empty profile.
share() {
	set -- "$(weight "$1" "$2")" "$(total_weight "$2")" "$2"
	[ "$2" -gt 0 ] || fail "$3 has no weight" || return
	calculate "100 * $1 / $2"
}

# calculate EXPRESSION: floating-point + - * /.
calculate() {
	awk "BEGIN { printf \"%.12g\\n\", ($1) }"
}

# An empty or garbled value must fail a comparison rather than count as zero.
assert_numbers() {
	while [ $# -gt 0 ]; do
		case $1 in
		'' | *[!0-9.eE+-]* | [!0-9-]* | -) fail "'$1' is not a number" || return ;;
		esac
		shift
	done
}

holds() {
	awk "BEGIN { exit !($1) }"
}

# assert_within ACTUAL EXPECTED PERCENT [SLACK]: SLACK widens the range by an absolute amount.
assert_within() {
	assert_numbers "$1" "$2" "$3" "${4:-0}" || return
	holds "($1 > $2 ? ($1) - ($2) : ($2) - ($1)) <= $2 * $3 / 100 + ${4:-0}" ||
		fail "$1 is not within $3%${4:+ + $4} of $2"
}

# assert_at_least ACTUAL LEAST
assert_at_least() {
	assert_numbers "$1" "$2" || return
	holds "$1 >= $2" || fail "$1 is less than $2"
}

# assert_at_most ACTUAL MOST
assert_at_most() {
	assert_numbers "$1" "$2" || return
	holds "$1 <= $2" || fail "$1 is more than $2"
}

# assert_equal ACTUAL EXPECTED
assert_equal() {
	[ "$1" = "$2" ] || fail "got '$1', expected '$2'"
}

# assert_matches TEXT REGEX: some line of TEXT matches.
assert_matches() {
	printf '%s\n' "$1" | grep -aE -e "$2" >/dev/null || fail "nothing matches '$2' in: $1"
}

# refute_matches TEXT REGEX. Prefer it to '! grep', whose failure does not end a test.
refute_matches() {
	[ "$(printf '%s\n' "$1" | grep -acE -e "$2")" = 0 ] || fail "'$2' matches in: $1"
}

heaviest_stacks() {
	awk '{ print $NF, $0 }' "$1" | sort -rn | cut -d ' ' -f 2- | cut -c 1-600 | head -n 15
}

# assert_share REGEX FILE PERCENT: the matching stacks have at least that share of the weight.
assert_share() {
	assert_at_least "$(share "$1" "$2")" "$3" ||
		fail "too little weight under '$1'; the heaviest stacks are:
$(heaviest_stacks "$2")"
}

# assert_weight REGEX FILE EXPECTED PERCENT [SLACK]: assert_within on the matching stacks' weight.
assert_weight() {
	assert_within "$(weight "$1" "$2")" "$3" "$4" "${5:-0}" ||
		fail "wrong weight under '$1'; the heaviest stacks are:
$(heaviest_stacks "$2")"
}

# wait_until COMMAND...: runs it until it succeeds. It gives up after 600 tries, which take 30
# seconds and the command's own time, and so longer on a busy machine.
wait_until() {
	wait_tries=600
	until "$@"; do
		wait_tries=$((wait_tries - 1))
		[ "$wait_tries" -gt 0 ] || fail "gave up waiting for: $*" || return
		sleep 0.05
	done
}

# has_recorded NAME: flamerec.frec, which may still be growing, shows a thread of that name.
has_recorded() {
	flamerec-report --view threads 2>/dev/null | grep -w "$1" >/dev/null
}

# has_stack REGEX [FLAG...]: collapse finds a matching stack in flamerec.frec, which may still be
# growing.
has_stack() {
	stack_wanted=$1
	shift
	[ "$(flamerec-collapse --no-inline "$@" 2>/dev/null | weight "$stack_wanted")" -gt 0 ]
}
