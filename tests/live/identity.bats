#!/usr/bin/env bats
# Functions that share a name, in a real program with debug info.

load helpers

# record_namesakes NAME FILE...: links the files in that order, and records the program as NAME.frec.
record_namesakes() {
	require_perf
	require_tool jq "${CXX:-c++}"
	local name=$1 file sources=()
	for file in "${@:2}"; do
		sources+=("$WORKLOADS/namesakes/$file.cpp")
	done
	"${CXX:-c++}" -O2 -g -I"$ROOT" "${sources[@]}" -o "$name"
	flamerec record -q -F 4000 -o "$name.frec" -- "./$name"
}

# rows LIST FLAG...: the qualified names of the workload's functions in that list of the JSON.
rows() {
	flamerec report --format json "${@:2}" | jq -r "[$1"' |
		select(.name | test("^(helper|step|over|in_header)$")) | .qualified_name] | sort | join(", ")'
}

callers_of() {
	flamerec report --format json --function "$@" | jq -r '[.functions[].callers[].name] | join(" ")'
}

ALL='helper [first.cpp], helper [second.cpp], in_header, over(double), over(int), step [first.cpp], step [second.cpp]'

@test "static functions and overloads have a row each, and all the copies of one function have one" {
	record_namesakes app first second
	assert_equal "$(rows '.functions[]' --view top app.frec)" "$ALL"
	assert_equal "$(rows '.functions[]' --view top app.frec app.frec)" "$ALL"
	assert_equal "$(callers_of 'helper [first.cpp]' app.frec)" main
	assert_equal "$(callers_of 'helper [second.cpp]' app.frec)" second
	assert_equal "$(callers_of 'step [second.cpp]' app.frec)" second
	assert_matches "$(flamerec report --view top app.frec)" ' app +over\(double\)$'

	flamerec collapse app.frec >folded
	refute_matches "$(cat folded)" 'over\(|helper \['
	assert_equal "$(cut -d ' ' -f 1 folded | uniq -d)" ''
	assert_equal "$(flamerec collapse --focus '^helper \[second' app.frec | total_weight)" \
		"$(weight ';second;helper' folded)"
	assert_equal "$(flamerec collapse --focus 'helper [second.cpp]' app.frec | total_weight)" \
		"$(weight ';second;helper' folded)"

	flamerec report --redact -o copy.frec app.frec
	assert_equal "$(rows '.functions[]' --view top copy.frec)" "$ALL"
	assert_equal "$(rows '.by_total[] | select(.change == 0)' --limit 0 --diff copy.frec app.frec)" "$ALL"

	# Without the program, only addresses tell the two static functions apart.
	rm app
	assert_matches "$(rows '.functions[]' --view top app.frec)" \
		'^helper \[0x[0-9a-f]+\], helper \[0x[0-9a-f]+\], .*over\(double\), over\(int\)$'
}

@test "a copy says where its functions are defined, and the first release only lacks that" {
	require_tool jq
	local release status=0 copy=$ROOT/tests/data/format-1-additions/decl-lines.frec
	assert_equal "$(rows '.functions[]' --view top "$copy")" "$ALL"
	release=$("$ROOT/scripts/build-release" e0e8ca9) || status=$?
	((status != 77)) || skip "$release"
	"$release/flamerec-collapse" --strict --lines "$copy" >before
	flamerec collapse --strict --lines "$copy" | diff before -
}

@test "a comparison pairs functions that were linked in another order" {
	record_namesakes old first second
	record_namesakes new second first
	assert_equal "$(rows '.by_total[] | select(.before > 0 and .after > 0)' --diff old.frec new.frec)" "$ALL"
	local name
	for name in 'helper [first.cpp]' 'step [second.cpp]' 'over(int)'; do
		assert_equal "$(flamerec report --diff old.frec new.frec --format json |
			jq --arg name "$name" '.by_total[] | select(.qualified_name == $name) | .before')" \
			"$(flamerec report --function "$name" old.frec --format json | jq '.functions[0].total')"
	done
}

@test "--function and --focus pick the main of one program" {
	require_perf
	require_tool jq
	build_workload -o alpha marked_stack
	build_workload -o beta marked_stack -O1
	MARKER=x flamerec record -q -- sh -c './alpha && ./beta && ./alpha'
	modules() {
		flamerec report --format json --function "$1" | jq -r '[.functions[].module] | sort | join(" ")'
	}
	assert_equal "$(modules main | grep -oE 'alpha|beta' | paste -sd ' ')" 'alpha beta'
	assert_equal "$(modules 'main in beta')" beta
	assert_equal "$(flamerec collapse --focus 'main in beta' | cut -d ';' -f 1,2 | cut -d ' ' -f 1 | uniq)" 'beta;main'
}
