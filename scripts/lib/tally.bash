# Runs test programs that speak TAP, and counts their results.

# tally_start LOG_FOLDER
tally_start() {
	LOGS=$1 RESULTS=$1/results TIMES=$1/times
	mkdir -p "$LOGS"
	: >"$RESULTS"
	: >"$TIMES"
}

# tally passed|failed|skipped WHAT
tally() {
	echo "$1 $2" >>"$RESULTS"
}

# timed NAME COMMAND...: adds "WALL USER SYSTEM NAME", in seconds, to the list of times.
timed() {
	local TIMEFORMAT="%1R %1U %1S $1"
	{ time "${@:2}" 2>&9 9>&-; } 9>&2 2>>"$TIMES"
}

# run_limited SECONDS COMMAND...: in a process group of its own, which a signal to ours also ends.
run_limited() (
	# A background job would otherwise inherit an ignored SIGINT, which some tests send.
	timeout -k 10 "$1" env --default-signal "${@:2}" </dev/null &
	trap 'kill $!; exit 130' INT TERM
	wait $!
)

# run_suite NAME SECONDS COMMAND...
run_suite() {
	local log=$LOGS/$1.log started=$SECONDS status=0
	mkdir -p "${log%/*}"
	timed "$1" run_limited "${@:2}" >"$log" 2>&1 || status=$?
	awk -v suite="$1" -v status=$status -v seconds=$((SECONDS - started)) -v results="$RESULTS" \
		-f "$ROOT/scripts/lib/tap.awk" "$log" || tally failed "$1: its results cannot be read"
}

# start_suite NAME SECONDS COMMAND...: the same in the background, once fewer than JOBS are running.
# `wait` for the last of them.
start_suite() {
	while (($(jobs -pr | wc -l) >= JOBS)); do
		wait -n
	done
	run_suite "$@" &
}

# Lists what did not pass and prints the closing line. Fails if anything failed.
tally_finish() {
	local passed failed skipped
	passed=$(grep -ac '^passed ' "$RESULTS")
	failed=$(grep -ac '^failed ' "$RESULTS")
	skipped=$(grep -ac '^skipped ' "$RESULTS")
	sed -n 's/^skipped /SKIPPED /p' "$RESULTS"
	sed -n 's/^failed /FAILED /p' "$RESULTS"
	echo "$passed passed, $failed failed, $skipped skipped"
	((failed == 0))
}
