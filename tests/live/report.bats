#!/usr/bin/env bats
# The command line of flamerec-report, and its agreement with collapse on a real recording.

load helpers

record_chain() {
	require_perf
	build_workload wait_scenes
	flamerec record -q "$@" -- ./wait_scenes chain
}

@test "--help and --version go to standard output" {
	run --separate-stderr flamerec report --help
	assert_status 0
	assert_matches "$output" '^Examples:'
	run --separate-stderr flamerec report --version
	assert_matches "$output" '^flamerec-report [0-9]+\.'
}

@test "the man page has every flag of --help" {
	local page flag
	page=$(cat "$ROOT"/docs/man/*.scd)
	for flag in $(flamerec report --help | grep -oE -- '--[a-z][a-z-]+' | sort -u); do
		[[ $page == *"*$flag*"* ]] || fail "$flag is in no man page"
	done
}

@test "a wrong call exits 2, says why and writes nothing" {
	local call
	for call in --bogus -Z --view '--view nope' '--format nope' '--width 5' '--minwidth wide' \
		'--colors plaid' '--limit -1' '--view top -o out.svg' '--title x -o out.json' \
		'--view top --function f' '-o out.png' '--redact -o out.svg' '--off-cpu -o out.frec' \
		'--reverse --title x -o out.html'; do
		# shellcheck disable=SC2086 # Each call is several words.
		run --separate-stderr flamerec report $call
		assert_status 2
		assert_equal "$output" ''
		assert_matches "${stderr:-}" '^flamerec report: .'
	done
	assert_equal "$(find . -name 'out.*')" ''
}

@test "both programs refuse a flag in the same words, and print no escape sequence" {
	local program
	for program in report collapse; do
		assert_matches "$(flamerec "$program" --strict=1 2>&1)" ': --strict takes no value'
		assert_matches "$(flamerec "$program" --no- 2>&1)" 'ambiguous option --no-'
		assert_matches "$(flamerec "$program" $'\e[31mfile' 2>&1)" 'cannot open _\[31mfile'
		assert_matches "$(flamerec "$program" -V)" "^flamerec-$program [0-9]"
	done
}

@test "a flag that has no effect gets a warning" {
	echo 'app;main 1000' >folded
	warnings_of() { { flamerec report "$@" folded >/dev/null; } 2>&1; }
	assert_equal "$(warnings_of --view top --on-cpu --unit samples --debug-dir .)" ''
	assert_matches "$(warnings_of --view threads --on-cpu)" ': --on-cpu has no effect on --view threads'
	assert_matches "$(warnings_of --unit ms -o out.pb.gz)" ': --unit has no effect on --format pprof'
	assert_matches "$(warnings_of --time ,1s)" 'no times, and --time keeps all'
	assert_matches "$(warnings_of --symfs absent)" ': --symfs absent is not used: No such file'
	assert_matches "$(warnings_of --debug-dir absent)" ': --debug-dir absent is not used'
}

@test "the events view takes an event's name as collapse does" {
	require_tool jq
	printf 'a 1 1.0: 5 cpu-clock:u:\n\t10 f (/x)\n\na 1 2.0: 3 page-faults:u:\n\t10 g (/x)\n' >text
	flamerec report --view events --event page-faults text -o events.json
	assert_equal "$(jq -c '[.events[].stack]' events.json)" '[["g"]]'
}

@test "under --min-wait, short queueing is not said to show as sleep" {
	require_tool jq
	record_chain
	flamerec report --view sched --min-wait 10ms -o sched.json
	assert_equal "$(jq -c '[.threads[].schedstat, .starved[].hidden_ns] | unique' sched.json)" '[null]'
	assert_matches "$(jq .warnings sched.json)" 'only the time that passes --min-wait'
}

@test "a copy fails if the filters leave only its counters" {
	record_chain --count page-faults
	run flamerec report --grep no_such_function -o copy.frec
	assert_status 1
	assert_matches "$output" 'passed --grep'
	[[ ! -e copy.frec ]]
}

@test "a missing file, a file that is no recording and a failed write exit 1" {
	run flamerec report
	assert_status 1
	assert_matches "$output" 'flamerec\.frec'
	run flamerec report "$BIN/flamerec-report"
	assert_status 1
	record_chain
	run flamerec report -o /dev/full
	assert_status 1
	assert_matches "$output" 'No space left'
}

@test "an empty result exits 1, says how to fill it and leaves the old output" {
	record_chain --no-sched
	echo old >waits.svg
	run flamerec report --off-cpu -o waits.svg
	assert_status 1
	assert_matches "$output" 'flamerec record'
	assert_equal "$(cat waits.svg)" old
	run flamerec report --view sched
	assert_status 1
}

@test "the ending of -o picks the format, and --format overrides it" {
	require_tool jq xmllint
	record_chain
	flamerec report -o out.json
	assert_equal "$(jq -r .view out.json)" summary
	flamerec report --wall --title '<a & "b">]]>' -o out.svg
	assert_equal "$(xmllint --xpath 'string(//*[@id="title"])' out.svg)" '<a & "b">]]>'
	flamerec report --format json -o text.txt
	cmp out.json text.txt
}

@test "a copy is private, and gives the same report" {
	record_chain
	flamerec report -o copy.frec
	assert_equal "$(stat -c %a copy.frec)" 600
	assert_equal "$(flamerec report --view sched copy.frec)" "$(flamerec report --view sched)"
	flamerec report --redact --format frec >bug.frec
	assert_matches "$(flamerec report copy.frec)" 'wait_scenes chain'
	refute_matches "$(flamerec report bug.frec)" 'wait_scenes chain'
}

@test "every view reads a pipe, and docs/reports.md has each of its keys" {
	require_tool jq
	require_kernel_perf
	record_chain --wakers -F 10000
	local view key
	for view in summary top callers threads sched processes events; do
		flamerec report --view "$view" - <flamerec.frec >"$view.txt"
		[[ -s $view.txt ]]
		flamerec report --view "$view" -o "$view.json"
	done
	for key in $(jq -r 'del(.recording.info) | paths | last | strings' ./*.json | sort -u); do
		grep -qF "\`$key\`" "$ROOT/docs/reports.md" || fail "the key $key is not documented"
	done
}

@test "top's totals are collapse's" {
	require_tool jq
	record_chain
	flamerec collapse --off-cpu >folded
	flamerec report --off-cpu --view top -o top.json
	assert_equal "$(jq .weight.total top.json)" "$(total_weight folded)"
	assert_equal "$(jq '[.functions[].self] | add' top.json)" "$(total_weight folded)"
	# Each merges stacks in its own way before it rounds them to microseconds.
	assert_within "$(jq '.functions[] | select(.name == "hold_inner").total' top.json)" \
		"$(weight ';hold_inner;' folded)" 0 20
}

@test "in a browser, the SVG answers to hover, zoom and search" {
	require_tool chromium
	record_chain
	flamerec collapse --off-cpu >folded
	flamerec report --off-cpu --countname us --minwidth 0 -o flame.svg
	cp "$BATS_TEST_DIRNAME/report_flame.html" .
	local flags=(--headless --disable-gpu --disable-quic --no-first-run --disable-sync
		--disable-background-networking --disable-component-update
		--allow-file-access-from-files --user-data-dir="$PWD/browser")
	((EUID != 0)) || flags+=(--no-sandbox)
	run --separate-stderr chromium "${flags[@]}" --dump-dom "file://$PWD/report_flame.html"
	refute_matches "$output" '^error'
	assert_matches "${output//,/}" "^tip: first\|$(weight '^first;' folded) us"
	assert_matches "$output" '^zoomed: 118[01] 0$'
	assert_matches "$output" '^restored: true$'
	assert_within "$(sed -n 's/^search: Matched \([0-9.]*\)%.*/\1/p' <<<"$output")" \
		"$(share want_ folded)" 0 0.1
}
