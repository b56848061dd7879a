# The machinery that judges everything else: it must not let a failure pass.

load helpers

# count_suite SCRIPT [SECONDS]: runs the shell script as scripts/check runs a suite.
count_suite() {
	# shellcheck disable=SC2016 # The inner shell expands them.
	run env ROOT="$ROOT" bash -c 'source "$ROOT/scripts/lib/tally.bash"
		tally_start logs; run_suite suite "$2" sh -c "$1"; tally_finish' bash "$1" "${2:-60}"
}

# check_includes FILE HEADER
check_includes() {
	mkdir -p "${1%/*}"
	echo "#include \"$2\"" >"$1"
	awk -f "$ROOT/scripts/lint.d/modules.awk" "$ROOT/scripts/lint.d/modules.txt" "$1"
}

@test "passes and skips are counted, and the skipped are listed" {
	count_suite 'printf "1..3\nok 1 a\nok 2 b # skip no disk\n# needs a PMU\nnot ok 3 # SKIP c\n"'
	assert_status 0
	assert_matches "$output" '^SKIPPED suite: b .*no disk'
	assert_matches "$output" '^SKIPPED suite: c .*needs a PMU'
	assert_equal "${lines[-1]}" '1 passed, 0 failed, 2 skipped'
}

@test "a failure, a crash, an early end and a hang each count as one failure" {
	for ending in 'echo 1..1; echo not ok 2 b; exit 1' 'kill -SEGV $$' 'echo 1..1'; do
		count_suite "echo 1..1; echo ok 1 a; $ending"
		assert_status 1
		assert_equal "${lines[-1]}" '1 passed, 1 failed, 0 skipped'
	done
	count_suite 'echo 1..1; echo ok 1 a; sleep 60' 2
	assert_status 1
	assert_equal "${lines[-1]}" '1 passed, 1 failed, 0 skipped'
}

@test "a suite that reports nothing fails" {
	count_suite true
	assert_equal "${lines[-1]}" '0 passed, 1 failed, 0 skipped'
}

@test "--repeat makes every run, and one failure among them fails the whole" {
	mkdir -p scripts/lib
	cp "$ROOT/scripts/check" scripts
	cp "$ROOT"/scripts/lib/* scripts/lib
	# A lint step that fails only the second time.
	# shellcheck disable=SC2016 # For that script.
	printf '%s\n' '#!/bin/sh' 'echo >>runs; [ "$(wc -l <runs)" != 2 ]' >scripts/lint
	chmod +x scripts/lint
	BUILD=build run -1 scripts/check --repeat 3 lint
	assert_equal "$(wc -l <runs)" 3
	assert_matches "$output" '^FAILED run 2: step lint$'
	assert_equal "${lines[-1]}" '0 passed, 1 failed, 0 skipped'
	BUILD=build run -0 scripts/check --repeat 2 lint
	run -2 scripts/check --repeat 0 lint
}

@test "a build that fails ends the run, although the peers are fetched beside it" {
	mkdir -p scripts/lib
	cp "$ROOT/scripts/check" scripts
	cp "$ROOT"/scripts/lib/* scripts/lib
	# shellcheck disable=SC2016 # For those scripts.
	printf '%s\n' '#!/bin/sh' 'echo "$0 $*" >>runs' | tee scripts/lint >scripts/install-deps
	chmod +x scripts/{lint,install-deps}
	echo 'all test-programs: ; false' >Makefile
	BUILD=build run -1 scripts/check deps build lint
	assert_matches "$output" '^FAILED step build$'
	assert_equal "${lines[-1]}" '0 passed, 1 failed, 0 skipped'
	assert_matches "$(<runs)" 'install-deps .* peers'
	refute_matches "$(<runs)" scripts/lint
}

@test "assertions reject what is out of range, empty or not a number" {
	assert_within 105 100 5
	assert_within 90 100 5 5
	for actual in 105.1 94.9 '' nan; do
		run -1 assert_within "$actual" 100 5
	done
	run -1 assert_at_most '' 1
	printf 'a;b c 5\na;b c;d 15\n' >folded
	assert_equal "$(weight 'b c$' folded) $(share ';d$' folded)" '5 75'
	: >empty
	run -1 assert_share . empty 0
}

@test "a module may include only what the table allows" {
	check_includes lib/unwind/a.c object/a.h
	check_includes record/a.c unwind/a.h
	run -1 check_includes report/a.c collapse/a.h
	run -1 check_includes include/base/a.h event/a.h
	run -1 check_includes lib/unwind/a.c lib/object/private.h
	run -1 check_includes lib/novel/a.c base/a.h
}

@test "install-deps picks what is missing from the groups that it is given" {
	require_tool dpkg-query
	cp -r "$ROOT/scripts" .
	cat >scripts/packages.txt <<-EOF
		one dpkg
		one flamerec-absent-a
		one flamerec-absent-b|dpkg
		one flamerec-absent-c sh
		one flamerec-absent-e@vax
		two flamerec-absent-d
	EOF
	assert_equal "$(scripts/install-deps --list one)" flamerec-absent-a
	run -2 scripts/install-deps --list three
}
