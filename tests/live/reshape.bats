#!/usr/bin/env bats
# --focus, --hide and --fold-recursion, in both readers and in each format.
# shellcheck disable=SC2154 # `run` sets $stderr.

load helpers

setup() {
	common_setup
	use_recording ledger
	cat >stacks <<-'EOF'
		app;main;parse;parse;parse;lex 1
		app;main;parse;wrap;parse;wrap 2
		app;main;run;wrap;lex 4
		app;main;run 8
	EOF
}

# assert_folds 'LINE|LINE' FLAG...
assert_folds() {
	assert_equal "$(flamerec collapse "${@:2}" stacks | paste -sd '|')" "$1"
}

@test "--focus keeps what matches, from the outermost match inwards" {
	assert_folds 'parse;parse;parse;lex 1|parse;wrap;parse;wrap 2' --focus '^parse$'
	assert_folds 'lex 1|wrap;lex 4|wrap;parse;wrap 2' --focus lex --focus wrap
}

@test "--hide gives a frame's own weight to its caller" {
	assert_folds 'app;main;parse;parse 2|app;main;parse;parse;parse 1|app;main;run 12' --hide wrap --hide lex
	assert_folds '[hidden] 15' --hide .
}

@test "the filters come first, then --focus, --hide and --fold-recursion" {
	assert_folds 'app;main;parse;lex 1|app;main;parse;wrap;parse;wrap 2|app;main;run 8|app;main;run;wrap;lex 4' \
		--fold-recursion
	assert_folds 'app;main;parse 2|app;main;run;lex 4' --fold-recursion --hide wrap --grep wrap
	assert_folds 'lex 4|parse 2' --hide wrap --focus wrap
	assert_folds 'parse;wrap;parse;wrap 2' --focus parse --exclude lex
}

@test "a waker in folded lines keeps its separator, its direction and its thread" {
	echo 'app;main;take;--;post;give;give;worker;worker 5' >stacks
	assert_folds 'app;main;take;--;post;give;worker;worker 5' --fold-recursion --focus give
	assert_folds 'take;--;post;give;give;worker 5' --focus take --hide 'worker|-'
}

@test "a pattern that matches nothing is named, and following the advice lists the names" {
	run --separate-stderr flamerec collapse --hide wrap --hide absent stacks
	assert_status 0
	assert_equal "$stderr" "flamerec collapse: warning: --hide 'absent' matches no function"
	local format
	for format in text json svg html pprof trace; do
		run --separate-stderr flamerec report --focus absent --format $format
		assert_status 1
		assert_equal "$output" ''
		assert_matches "$stderr" "--focus 'absent' matches no function"
	done
	run --separate-stderr flamerec collapse --focus absent stacks
	assert_status 1
	read -ra advice <<<"${stderr##*with: }"
	assert_matches "$("${advice[@]}")" ' parse$'
}

@test "a bad pattern, and a result with no stacks, are refused" {
	run flamerec collapse --focus '(' stacks
	assert_status 2
	run flamerec collapse --hide '' stacks
	assert_status 2
	local result flag
	for result in --view=threads --view=counters --format=prometheus --format=frec; do
		for flag in --focus=main --hide=main --fold-recursion; do
			run flamerec report $result $flag
			assert_status 2
			assert_matches "$output" " ${flag%=*} does not apply to "
		done
	done
	flamerec report -o copy.frec
	assert_equal "$(flamerec collapse --hide main copy.frec)" "$(flamerec collapse --hide main)"
}

@test "no weight changes" {
	local weight
	for weight in --on-cpu --off-cpu --wall --wakers; do
		assert_equal "$(flamerec collapse $weight --hide . --fold-recursion | total_weight)" \
			"$(flamerec collapse $weight | total_weight)"
		assert_equal "$(flamerec collapse $weight --focus '^teller$' | total_weight)" \
			"$(flamerec collapse $weight --grep '^teller$' | total_weight)"
	done
}

# shows FUNCTION FLAG...: whether the report has that name in it.
shows() {
	flamerec report "${@:2}" -o result
	# The summary's next steps repeat the flags, and so the patterns.
	gzip -cdf result | grep -av '^  flamerec report ' | grep -aq "$1"
}

@test "each view and format shows the new shape" {
	local result flags
	for result in '--view summary --limit 0' '--view top' '--view callers --limit 0' '--view sched' \
		'--view events' '--wall --diff flamerec.frec --format json' '--wakers --format svg' \
		'--format pprof' '--format trace'; do
		read -ra flags <<<"$result"
		shows receive_payment "${flags[@]}" || fail "$result lacks the function"
		if shows receive_payment "${flags[@]}" --hide '^receive_payment$'; then
			fail "$result shows a hidden function"
		fi
		if shows start_thread "${flags[@]}" --focus '^teller$'; then
			fail "$result shows a caller of the focus"
		fi
	done
}

@test "go tool pprof reads a reshaped export" {
	require_tool go jq
	local flags=(--focus '^teller$' --hide '^receive_payment$')
	flamerec report "${flags[@]}" -o out.pb.gz
	assert_equal "$(go tool pprof -top -nodefraction=0 -sample_index=samples out.pb.gz | awk '$6 == "teller" { print $1, $4 }')" \
		"$(flamerec report "${flags[@]}" --function teller --format json | jq -r '.functions[0] | "\(.self) \(.total)"')"
}

@test "hiding the frames of a wait does not change its cause" {
	require_tool jq
	causes() {
		flamerec report --view sched --format json "$@" | jq -c '[.causes[] | [.cause, .ns]]'
	}
	assert_equal "$(causes --hide .)" "$(causes)"
}
