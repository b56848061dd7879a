#!/usr/bin/env bats
# --rotate: files that stand alone, and together equal one long recording.
# shellcheck disable=SC2154 # The helpers set $recorder.

load helpers
load record
load shifts

# sum_over_files COMMAND...: runs it on each file alone, and adds up the numbers that it prints.
sum_over_files() {
	local file
	for file in flamerec-*Z.frec; do
		"$@" "$file"
	done | awk '{ sum += $1 } END { printf "%.0f\n", sum }'
}

# waited REGEX FILE...
waited() {
	flamerec-collapse --off-cpu "${@:2}" 2>/dev/null | weight "$1"
}

samples() {
	flamerec-collapse "$@" 2>/dev/null | total_weight
}

@test "rotated files add up to what the workload measured, apart and together" {
	run --separate-stderr flamerec-record --rotate 300ms --count page-faults -- ./shifts 50
	assert_status 0
	echo "$output" >measured
	local files=(flamerec-*Z.frec)
	assert_at_least "${#files[@]}" 4
	assert_matches "$stderr" "wrote ${#files[@]} files .*next: flamerec report flamerec-\*Z\.frec"
	assert_equal "$(compgen -G '*.frec*' | wc -l)" "${#files[@]}"

	flamerec-collapse --strict --unit us "${files[@]}" >folded
	assert_weight ';late_work' folded "$(measured late)" 10 "$(measured stolen)"
	assert_equal "$(sum_over_files samples)" "$(samples "${files[@]}")"

	local parked faults
	parked=$(waited ';stay_parked;' "${files[@]}")
	assert_within "$parked" "$(measured parked)" 1
	assert_within "$(sum_over_files waited ';stay_parked;')" "$parked" 0 100
	assert_within "$(waited ';nap;' "${files[@]}")" "$(measured napped)" 3
	assert_within "$(sum_over_files duration_us)" "$(duration_us "${files[@]}")" 0 100
	# It is one wait, not one in each file. The thread may also have been preempted there.
	flamerec-report --format json "${files[@]}" |
		jq -e '[.waiting.places[] | select(.cause != "cpu" and (.where // "" | test("stay_parked"))) |
			.waits] | max == 1'

	faults=$(counter page-faults "${files[@]}")
	assert_within "$faults" "$(measured faults)" 0 150 # it cannot count its own start
	assert_equal "$(sum_over_files counter page-faults)" "$faults"
	assert_equal "$(cat "${files[@]}" | waited ';stay_parked;' -)" "$parked"
}

@test "a file has its name only once it is whole, and stands alone" {
	start_shifts
	background flamerec-record --rotate 400ms -p "$target" 2>recorder.log
	recorder=$!
	local file
	until has_files 4 'flamerec-*Z.frec'; do
		kill -0 "$recorder"
		for file in $(compgen -G 'flamerec-*Z.frec' | sort | tail -n 1); do
			assert_finished "$file"
		done
	done
	local files=(flamerec-*Z.frec)
	kill "$recorder"
	await_recorder 0
	assert_target_unharmed
	assert_equal "$(compgen -G '*.part')" ''
	assert_stands_alone "${files[2]}"
	assert_equal "$(stat -c %a "${files[2]}")" 600
}

@test "generated code has its names in every file" {
	build_workload names/compiler
	flamerec-record -q --rotate 100ms -- ./compiler dump >measured
	rm jit-*.dump
	local file named=0
	for file in flamerec-*Z.frec; do
		flamerec-collapse "$file" >folded 2>/dev/null || continue
		refute_matches "$(cat folded)" '\[jit\]'
		(($(weight '(heavy|light) code' folded) == 0)) || named=$((named + 1))
	done
	assert_at_least "$named" 2
}

@test "by size, a file ends with the chunk that takes it past the size" {
	start_on_shifts --rotate 1K
	wait_until has_files 2 'flamerec-*Z.frec'
	local files=(flamerec-*Z.frec) file
	: >stop
	await_recorder 0
	for file in "${files[@]}"; do
		assert_at_least "$(stat -c %s "$file")" 1024
		assert_finished "$file"
	done
	assert_within "$(waited ';stay_parked;' flamerec-*Z.frec)" "$(measured parked)" 1

	start_on_shifts --rotate 1M -o large
	wait_until eval 'lasts_at_least 900000 large-*Z.frec.part'
	: >stop
	await_recorder 0
	assert_equal "$(compgen -G 'large-*Z.frec' | wc -l)" 1
}

@test "SIGUSR2 ends a file early, and --keep removes only the oldest of our own" {
	mkdir out
	touch out/app-20200101T000000.000Z.frec
	start_on_shifts --rotate 1h --keep 2 -o out/app.frec
	kill -USR2 "$recorder"
	wait_until has_files 2 'out/app-*Z.frec'
	local first=(out/app-*Z.frec)
	kill -USR2 "$recorder"
	wait_until has_files 3 'out/app-*Z.frec'
	: >stop
	await_recorder 0
	local files=(out/*)
	assert_equal "${#files[@]} ${files[0]}" "3 ${first[0]}"
	[[ ! -e ${first[1]} ]]
	assert_equal "$(info exit_status "${files[2]}")" 0
	assert_matches "$(cat recorder.log)" 'wrote 3 files .* and kept the last 2'
}

@test "under sudo the files are the caller's, and a folder swapped for a link is not followed" {
	require_root
	mkdir out trap
	SUDO_UID=$NOBODY SUDO_GID=$NOBODY flamerec-record -q --rotate 200ms -o out/a.frec -- \
		sh -c 'mv out moved; ln -s trap out; until ls moved | grep -q frec$; do sleep 0.05; done'
	assert_equal "$(ls trap)" ''
	assert_at_least "$(compgen -G 'moved/*' | wc -l)" 2
	assert_equal "$(stat -c %u:%g:%a moved/* | sort -u)" "$NOBODY:$NOBODY:600"
}

@test "a wrong call or a failed start leaves no file" {
	local call
	for call in '--rotate 0:the least' '--rotate 5x:neither a time' '--rotate 9B:the least' \
		'--last 1ms:the least' '--keep 2:needs --rotate' '--last 1s --rotate 1s:only one' \
		'--rotate 1s -o -:named after -o' '--rotate 1s -o .:named after -o' \
		'--rotate 1s -o no/a.frec:cannot open no/'; do
		# shellcheck disable=SC2086 # Several words.
		run flamerec-record ${call%:*} -- touch ran
		assert_status 125
		assert_matches "$output" "${call#*:}"
	done
	run -127 flamerec-record --rotate 1s -- ./missing
	run -127 flamerec-record --last 1s -- ./missing
	assert_equal "$(compgen -G '*frec*')$(compgen -G ran)" ''
}
