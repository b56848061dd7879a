# Runs test programs that speak TAP, and counts their results.

# tally_start LOG_FOLDER
tally_start() {
	LOGS=$1 RESULTS=$1/results running=''
	mkdir -p "$LOGS"
	: >"$RESULTS"
	# A suite is a process group of its own, which the terminal's Ctrl-C does not reach.
	trap '[[ -z $running ]] || kill "$running"; exit 130' INT TERM
}

# tally passed|failed|skipped WHAT
tally() {
	echo "$1 $2" >>"$RESULTS"
}

# run_suite NAME SECONDS COMMAND...
run_suite() {
	local log=$LOGS/$1.log started=$SECONDS status=0
	mkdir -p "${log%/*}"
	# A background job would otherwise inherit an ignored SIGINT, which some tests send.
	timeout -k 10 "$2" env --default-signal "${@:3}" </dev/null >"$log" 2>&1 &
	running=$!
	wait "$running" || status=$?
	running=''
	awk -v suite="$1" -v status=$status -v seconds=$((SECONDS - started)) -v results="$RESULTS" \
		-f "$ROOT/scripts/lib/tap.awk" "$log" || tally failed "$1: its results cannot be read"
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
