#!/usr/bin/env bats
# Profiles in pprof's format: those that Go writes, and our own export.

load helpers

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	if command -v go >/dev/null; then
		go build -o self_profile "$WORKLOADS/self_profile.go"
		./self_profile
	fi
}

# pprof_totals FILE TYPE: a sorted "NAME TOTAL" line for each function, by go tool pprof.
pprof_totals() {
	local unit=ns
	[[ $2 == *_space ]] && unit=b
	go tool pprof -top -symbolize=none -nodefraction=0 -unit="$unit" -sample_index="$2" "$1" |
		sed -nE 's/ \((partial-)?inline\)$//; s/^ *[0-9]+[a-zA-Z]* +[^ ]+% +[^ ]+% +([1-9][0-9]*)[a-zA-Z]* +[^ ]+% +(.*)/\2 \1/p' |
		sort
}

# our_totals FILE FLAG...: the same from our folded lines. A function counts once in a stack.
our_totals() {
	flamerec collapse "$@" | awk '{
		weight = $NF
		sub(/ [0-9]+$/, "")
		for (i = split($0, names, ";"); i; i--)
			if (seen[names[i]] != NR) {
				seen[names[i]] = NR
				total[names[i]] += weight
			}
	} END { for (name in total) printf "%s %.0f\n", name, total[name] }' | sort
}

# assert_agrees FILE TYPE FLAG...
assert_agrees() {
	pprof_totals "$1" "$2" >theirs
	our_totals "$1" "${@:3}" >ours
	[[ -s theirs ]]
	diff ours theirs
}

@test "each function of Go's own profiles has the total that go tool pprof gives it" {
	require_tool go
	local type
	assert_agrees "$BATS_FILE_TMPDIR/cpu.pb.gz" samples
	assert_agrees "$BATS_FILE_TMPDIR/cpu.pb.gz" cpu --unit ns
	assert_agrees "$BATS_FILE_TMPDIR/heap.pb.gz" inuse_space
	for type in inuse_objects alloc_space alloc_objects; do
		assert_agrees "$BATS_FILE_TMPDIR/heap.pb.gz" "$type" --event "$type"
	done
	for type in block mutex; do
		assert_agrees "$BATS_FILE_TMPDIR/$type.pb.gz" delay
		assert_agrees "$BATS_FILE_TMPDIR/$type.pb.gz" contentions --event contentions
	done
}

@test "the profile that comes with Go's compiler has the total that go tool pprof gives it" {
	require_tool go go-current
	local profile
	profile=$(go-current env GOROOT)/src/cmd/compile/default.pgo
	[[ -f $profile ]] || skip "this Go comes without the compiler's profile"
	flamerec collapse --unit ns "$profile" >folded
	assert_equal "$(awk '{ total += $NF } END { printf "%.0f", total }' folded)" \
		"$(go tool pprof -top -symbolize=none -unit=ns "$profile" | sed -nE 's/.* of ([0-9]+)ns total/\1/p')"
}

@test "a legacy profile is read once it is converted as the message says" {
	require_tool go
	run flamerec collapse "$BATS_FILE_TMPDIR/heap.txt"
	assert_status 1
	local command
	read -ra command <<<"${output##*convert it with: }"
	ln -s "$BATS_FILE_TMPDIR/self_profile" PROGRAM
	ln -s "$BATS_FILE_TMPDIR/heap.txt" FILE
	"${command[@]}"
	flamerec collapse profile.pb.gz >folded
	assert_share 'main\.allocate' folded 50
}

@test "every view and format takes a Go profile, packed or not" {
	require_tool go gzip zstd
	local heap=$BATS_FILE_TMPDIR/heap.pb.gz view ending
	flamerec collapse "$heap" >folded
	gzip -dc "$heap" | flamerec collapse - | cmp - folded
	gzip -dc "$heap" | zstd | flamerec collapse - | cmp - folded
	for view in summary top callers; do
		assert_matches "$(flamerec report --view "$view" "$heap")" 'main\.allocate'
	done
	for ending in svg html pb.gz frec; do
		flamerec report -o "out.$ending" "$heap"
	done
	flamerec collapse out.frec | cmp - folded
	flamerec collapse out.pb.gz | cmp - folded
}

# assert_reads_back RECORDING FLAG...
assert_reads_back() {
	flamerec report "${@:2}" -o out.pb.gz "$1"
	flamerec collapse --all --tid "${@:2}" "$1" >before
	flamerec collapse --all --tid "${@:2}" out.pb.gz >after
	diff before after
}

@test "our export reads back to the same stacks and weights" {
	local kept=$ROOT/tests/data/format-1 weight
	for weight in --on-cpu --off-cpu --wall; do
		assert_reads_back "$RECORDINGS/ledger.frec" "$weight"
		assert_reads_back "$kept/x86_64-unprivileged.frec" "$weight"
	done
	assert_reads_back "$RECORDINGS/ledger.frec" --lines
	assert_reads_back "$kept/x86_64-jit.frec"
	assert_reads_back "$kept/text-folded.frec"
	assert_reads_back "$kept-additions/gap.frec"
}
