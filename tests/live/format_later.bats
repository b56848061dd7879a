# Files with facts from a later version open in this one and in the first release, which only lack
# those facts. The later version is made up in tests/support/later_version.h.
load helpers

FROZEN=$ROOT/tests/data/format-1
ADDITIONS=$ROOT/tests/data/format-1-additions
FIRST_RELEASE=e0e8ca9
UNAVAILABLE=77

setup_file() {
	make -s -C "$ROOT" BUILD="${BUILD:-build}" "${BUILD:-build}/tests/later_copy"
}

# Sets $release to the folder of the first release's programs.
require_first_release() {
	local status=0
	release=$("$ROOT/scripts/build-release" "$FIRST_RELEASE") || status=$?
	((status != UNAVAILABLE)) || skip "$release"
	return "$status"
}

# results PROGRAMS: their output, warnings and exit statuses for ./copy.frec.
results() {
	local weight view
	for weight in on-cpu wall wakers; do
		"$1/flamerec-collapse" --strict --symfs nothing --tid "--$weight" copy.frec 2>&1 ||
			echo "status $?"
	done
	for view in summary threads sched counters; do
		"$1/flamerec-report" --strict --symfs nothing --view "$view" --format json copy.frec 2>&1 ||
			echo "status $?"
	done
}

# assert_additions_change_nothing PROGRAMS
assert_additions_change_nothing() {
	require_tool zstd
	local name
	mkdir nothing
	for name in {x86_64,aarch64}-wakers x86_64-rotated; do
		cp "$FROZEN/$name.frec" copy.frec
		results "$1" >without
		"$BUILD_DIR/tests/later_copy" records "$FROZEN/$name.frec" >copy.frec
		assert_at_least "$(zstd -dc copy.frec | grep -ao 'later fact' | wc -l)" 3
		results "$1" >with
		diff without with
	done
	# The last recording has no warnings of its own, so its copy must have none at all.
	"$1/flamerec-collapse" --strict --symfs nothing --tid --wall copy.frec >folded 2>warnings
	diff "$FROZEN/$name.wall.folded" folded
	diff /dev/null warnings
}

@test "new fields, columns, definitions and timed records change nothing for the first release" {
	require_first_release
	assert_additions_change_nothing "$release"
}

@test "new fields, columns, definitions and timed records change nothing for this version" {
	assert_additions_change_nothing "$BIN"
}

@test "the first release shows a new marker by its name" {
	require_first_release
	"$BUILD_DIR/tests/later_copy" marker "$FROZEN/text-folded.frec" >copy.frec
	"$release/flamerec-collapse" --strict copy.frec >folded
	grep -qF '[later];' folded
	flamerec collapse --strict copy.frec | diff folded -
}

@test "a gap is a marker here, and the first release shows it by its name" {
	flamerec collapse --no-inline "$ADDITIONS/gap.frec" >folded
	assert_share ';main;\[gap\];huge;(red|blue)_leaf' folded 50
	flamerec report --format json "$ADDITIONS/gap.frec" >summary.json
	assert_matches "$(<summary.json)" '"gap_percent": ?[5-9][0-9]'
	require_first_release
	"$release/flamerec-collapse" --no-inline --strict "$ADDITIONS/gap.frec" | diff folded -
}

@test "the first release gives the same warning for a note that marks its quotation" {
	require_first_release
	"$release/flamerec-collapse" "$ADDITIONS/note-unmarked-quote.frec" >without 2>&1
	"$release/flamerec-collapse" "$ADDITIONS/note-marked-quote.frec" >with 2>&1
	grep -q 'token=hidden' with
	diff without with
}

@test "subsampled wakers share out their stacks, and the first release only lacks the estimate" {
	local read=(--wakers --state 'sleeping,blocked' --unit ns --no-inline "$ADDITIONS/wakers-subsampled.frec")
	flamerec collapse "${read[@]}" >now
	assert_share ';--;.*;(odd|even)_trip;' now 99
	require_first_release
	"$release/flamerec-collapse" "${read[@]}" >before
	assert_share ';--;\[no stack\];waiter$' before 90
	assert_equal "$(total_weight before)" "$(total_weight now)"
}

@test "samples that are waits are off-CPU time here, and an event to the first release" {
	local copy=$ADDITIONS/waits-as-samples.frec
	assert_equal "$(flamerec collapse --strict "$copy")" 'app;main;read;schedule;[blocked] 1500'
	require_first_release
	assert_equal "$("$release/flamerec-collapse" --strict --event offcpu-time --unit us "$copy")" \
		'app;main;read;schedule 1500'
}

@test "command lines and descriptors are read here, and the first release only lacks them" {
	require_tool jq
	flamerec report --view events --format json "$ADDITIONS/argv.frec" >events.json
	assert_equal "$(jq -r '.events[] | select(.type == "argv") | .argv' events.json)" \
		"./fd_waits each 'it'\\''s' ''"
	flamerec report --view sched --format json "$ADDITIONS/fds.frec" >sched.json
	assert_equal "$(jq -c '.waited_on.descriptors[] | select(.kind == "unix") | [.name, .peer.comm, .waits]' sched.json)" \
		'["door","peer",3]'
	require_first_release
	local name
	for name in argv fds; do
		flamerec collapse --strict --no-inline "$ADDITIONS/$name.frec" >now
		"$release/flamerec-collapse" --strict --no-inline "$ADDITIONS/$name.frec" >before
		assert_at_least "$(total_weight now)" 1
		assert_equal "$(total_weight before)" "$(total_weight now)"
	done
}

@test "embedded source is read here, and the first release only lacks it" {
	local copy=$ADDITIONS/source.frec
	assert_matches "$(flamerec report --strict --view annotate "$copy")" ' 22 +value = .*SLOW'
	require_first_release
	"$release/flamerec-collapse" --strict --lines "$copy" >before
	flamerec collapse --strict --lines "$copy" | diff before -
}

@test "Python's functions have files and lines here, and the first release shows their bare names" {
	local read=(--strict --symfs nothing "$ADDITIONS/python.frec")
	mkdir nothing
	flamerec collapse --lines "${read[@]}" >lines
	assert_share ';main \(one_slow\.py:41\);Report\.find_duplicates \(one_slow\.py:29\)' lines 50
	require_first_release
	local weight
	for weight in --on-cpu --off-cpu; do
		flamerec collapse $weight "${read[@]}" | sed -E 's/ \([^();]*(\.py|>)\)//g' >now
		"$release/flamerec-collapse" $weight "${read[@]}" >before
		assert_equal "$(total_weight before)" "$(total_weight now)"
		assert_weight ';<module>;main;Report\.find_duplicates' before "$(weight find_duplicates now)" 0 1
	done
}

@test "redaction removes a note's quotation, whether or not the file marks it" {
	require_tool zstd
	local recording
	for recording in "$ADDITIONS"/note-{marked,unmarked}-quote.frec; do
		assert_equal "$(zstd -dc "$recording" | grep -caE 'someone|somewhere|hidden')" 1
		flamerec report --redact "$recording" -o redacted.frec
		assert_equal "$(zstd -dc redacted.frec | grep -caE 'someone|somewhere|hidden')" 0
		assert_matches "$(flamerec collapse redacted.frec 2>&1)" 'could not be read.*line 1$'
	done
}

@test "the redactor does not compile with a type of event that it does not handle" {
	require_tool cc
	local compile=(cc -std=gnu11 -D_GNU_SOURCE -fsyntax-only -I. -I"$ROOT/include" -I"$ROOT"
		"$ROOT/lib/pack/redactor.c")
	"${compile[@]}"
	mkdir event
	sed 's/^\tEVENT_TYPE_COUNT,/\tEVENT_SECRET,\n&/' "$ROOT/include/event/event.h" >event/event.h
	run ! "${compile[@]}"
	assert_matches "$output" 'error: enumeration value .*EVENT_SECRET'
}
