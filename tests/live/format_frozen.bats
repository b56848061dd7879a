# Recordings in format 1 give what they gave when it was frozen. See tests/data/format-1/README.md.
load helpers

FROZEN=$ROOT/tests/data/format-1

@test "each frozen recording folds as it did" {
	local expected name checked=0
	# No file of this machine may add names.
	mkdir nothing
	for expected in "$FROZEN"/*.folded; do
		name=$(basename "$expected" .folded)
		flamerec collapse --strict --symfs nothing --tid "--${name#*.}" "$FROZEN/${name%.*}.frec" >folded
		diff "$expected" folded
		checked=$((checked + 1))
	done
	assert_at_least "$checked" "$(wc -l <"$FROZEN/digests.txt")"
}

@test "each frozen recording gives the counters that it did" {
	require_tool jq
	local expected
	for expected in "$FROZEN"/*.counters.json; do
		flamerec report --view counters --format json "${expected%.counters.json}.frec" |
			jq '[.counters[] | {name, status, value}]' | diff "$expected" -
	done
}

@test "each frozen recording can be shown and copied" {
	local recording
	for recording in "$FROZEN"/*.frec; do
		flamerec report --strict --symfs . "$recording" >summary
		[[ -s summary ]]
		flamerec report --strict --symfs . -o copy.frec "$recording"
		flamerec report --strict copy.frec >/dev/null
	done
}
