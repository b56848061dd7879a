# The programs give the results of the latest release, and scripts/compare notices when they do not.
load helpers

setup_file() {
	local status=0
	RELEASE=$("$ROOT/scripts/build-release") || status=$?
	((status != 77)) || skip "$RELEASE"
	export RELEASE
	return $status
}

# altered_report SCRIPT: makes ./altered a build whose report is the release's, piped through sed.
altered_report() {
	mkdir -p altered/bin
	ln -s "$RELEASE/flamerec-collapse" altered/bin
	printf '#!/bin/sh\n"%s" "$@" | sed %q\n' "$RELEASE/flamerec-report" "$1" >altered/bin/flamerec-report
	chmod +x altered/bin/flamerec-report
}

# compare_altered FLAGS [RECORDING]
compare_altered() {
	run env BUILD="$PWD/altered" "$ROOT/scripts/compare" --quick --only "^flamerec-report $1 \S*x86_64-${2:-jit}.frec.?$"
}

@test "each view and format of the frozen recordings is the release's" {
	require_tool /usr/bin/python3
	"$ROOT/scripts/compare" --quick
}

@test "the comparison names a command whose output has changed" {
	require_tool /usr/bin/python3
	altered_report s/self/own/
	compare_altered '--view top --format json'
	assert_status 1
	assert_matches "$output" 'DIFFERS flamerec-report --view top'
	assert_matches "$output" '1 commands compared, 1 with a result: 1 differ'
}

@test "the comparison allows a corrected share to move by a tenth, and no further" {
	require_tool /usr/bin/python3
	altered_report s/90.0%/89.9%/
	compare_altered '--view threads' wakers
	assert_status 0
	rm -r altered
	altered_report s/90.0%/89.8%/
	compare_altered '--view threads' wakers
	assert_status 1
}

@test "the comparison ignores a change to the page's script, but not to its data" {
	require_tool /usr/bin/python3
	altered_report s/const/let/
	compare_altered '--format html'
	assert_status 0
	rm -r altered
	altered_report /data-lanes/d
	compare_altered '--format html'
	assert_status 1
}

@test "a commit that the history lacks is unavailable, with the reason" {
	run --separate-stderr "$ROOT/scripts/build-release" no-such-commit
	assert_status 77
	assert_matches "$output" 'history that has the commit no-such-commit'
}
