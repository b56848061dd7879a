#!/usr/bin/env bats
# Functions whose identical code a linker has folded into one.

load helpers
load names

setup() {
	common_setup
	require_perf
}

# record_twins LINKER [FLAG...]
record_twins() {
	require_tool "ld.$1"
	local own_merging=(-fno-ipa-icf)
	[[ $(${CC:-cc} --version) != *clang* ]] || own_merging=()
	build_workload names/twins "${own_merging[@]}" -ffunction-sections "-fuse-ld=$1" \
		-Wl,--icf=all "${@:2}"
	record_work ./twins
}

assert_only_twins_are_folded() {
	assert_time twin ';main;first_twin$'
	assert_equal "$(grep -c 'other names' warnings)" 1
	assert_matches "$(<warnings)" 'first_twin has other names: .* that of second_twin, so'
}

@test "the recording alone has the other names, and the advised flag tells the functions apart" {
	local linker
	for linker in lld gold mold; do
		record_twins "$linker"
		rm twins
		fold
		assert_only_twins_are_folded
	done
	flamerec report -o copy.frec
	fold copy.frec
	assert_only_twins_are_folded

	record_twins lld "$(grep -o -e '-Wl,[^ ]*' warnings)"
	fold
	assert_time twin ';main;second_twin$'
	refute_matches "$(<warnings)" 'other names'
}

@test "the forms of a constructor and a static C library's aliases are not other names" {
	require_tool c++
	CC='c++ -x c++' record_twins lld -static
	assert_equal "$(nm twins | awk '/WidgetC[12]/ { print $1 }' | uniq -c | awk '{ print $1 }')" 2
	fold
	assert_time constructor ';main;Widget::Widget$'
	assert_only_twins_are_folded
}

@test "a debug file gives the other names of a stripped program" {
	record_twins lld
	split_debug twins
	file_by_build_id twins.debug symbols
	record_work ./twins
	fold --debug-dir symbols
	assert_only_twins_are_folded
}

@test "a redacted copy says that there are other names, and does not hold them" {
	require_tool zstd
	cp "$ROOT/tests/data/format-1-additions/other-names.frec" flamerec.frec
	flamerec report --redact -o bug.frec
	assert_equal "$(zstd -dc flamerec.frec | grep -ca second_twin)" 1
	assert_equal "$(zstd -dc bug.frec | grep -ca second_twin)" 0
	fold bug.frec
	assert_matches "$(<warnings)" 'first_twin has other names: .* that of other functions, so'
}

@test "the first release only lacks the other names" {
	local release recording=$ROOT/tests/data/format-1-additions/other-names.frec
	release=$("$ROOT/scripts/build-release" e0e8ca9) || skip "$release"
	fold --no-inline "$recording"
	assert_matches "$(<warnings)" second_twin
	"$release/flamerec-collapse" --strict --no-inline "$recording" | diff folded -
}
