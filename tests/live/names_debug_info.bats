#!/usr/bin/env bats
# What the readers add from debug info: names, inline frames and lines.
# shellcheck disable=SC2154 # names.bash sets variables.

load helpers
load names

setup() {
	common_setup
	require_perf
}

# Records a stripped program whose debug file, elsewhere/work.debug, nothing leads to.
record_stripped() {
	build_workload names/work
	split_debug work
	mkdir elsewhere
	mv work.debug elsewhere/
	record_work ./work
	fold
	assert_work_unnamed
}

line_of() {
	grep -n "the $1 line" "$WORKLOADS/names/work.c" | cut -d : -f 1
}

@test "inline frames are on by default, and --lines gives each its own line" {
	build_workload names/work
	record_work ./work
	fold
	assert_work_inlined
	fold --no-inline
	assert_work_named
	refute_matches "$(<folded)" _step
	fold --lines
	local at='[^;]*work\.c:'
	assert_time heavy \
		";heavy_work$at$(line_of heavy)[^;]*;outer_step$at$(line_of outer)[^;]*;inner_step$at$(line_of inner)"
}

# assert_inlined_with FLAG...
assert_inlined_with() {
	build_workload names/work "$@"
	record_work ./work
	fold
	assert_work_inlined
}

@test "inline frames from DWARF 4, compressed sections, LTO and a file with no build id" {
	assert_inlined_with -gdwarf-4 -no-pie
	assert_inlined_with -gz
	assert_inlined_with -flto -rdynamic
	assert_inlined_with -Wl,--build-id=none
}

@test "inline frames from clang, which writes no .debug_aranges" {
	require_tool clang
	CC=clang assert_inlined_with
	refute_matches "$(readelf -S work)" debug_aranges
}

@test "inline frames from split DWARF, whose .dwo or .dwp may be no FIFO" {
	cc -O2 -g -gsplit-dwarf -c "$WORKLOADS/names/work.c"
	cc work.o -o work
	record_work ./work
	fold
	assert_work_inlined
	refute_matches "$(<warnings)" split
	mkfifo work.dwp
	fold
	assert_work_named
	assert_matches "$(<warnings)" 'its split DWARF is not a regular file: .*/work.dwp'
	mv work.dwo kept.dwo
	rm work.dwp
	mkfifo work.dwo
	fold
	assert_work_named
	assert_matches "$(<warnings)" 'work lacks inline frames, because split DWARF is missing'
}

@test "a missing .dwo is named, and a .dwp is read or pointed out" {
	require_tool dwp
	cc -O2 -gdwarf-4 -gsplit-dwarf -c "$WORKLOADS/names/work.c"
	cc work.o -o work
	dwp -e work -o package
	mv work.dwo kept.dwo
	record_work ./work 50
	fold
	refute_matches "$(<folded)" _step
	local missing
	missing=$(sed -n 's/.*put back its .dwo files, such as //p' warnings)
	flamerec report -o copy.frec

	mv package work.dwp
	fold
	if grep -q 'takes libdw 0.191 and this is 0.1\(8\|90\)' warnings; then
		refute_matches "$(<folded)" _step
	else
		assert_work_inlined
		refute_matches "$(<warnings)" split
	fi

	mv kept.dwo "$missing"
	fold
	assert_work_inlined
	refute_matches "$(<warnings)" split
	fold --debug-dir . copy.frec
	assert_work_inlined
}

@test "a debuglink is followed, by build id or by checksum" {
	local flag
	mkdir .debug
	for flag in -Wl,--build-id -Wl,--build-id=none; do
		build_workload names/work "$flag"
		split_debug work
		mv work.debug .debug/symbols
		objcopy --add-gnu-debuglink=.debug/symbols work
		record_work ./work
		fold
		assert_work_inlined
		build_decoy .debug/symbols "$flag"
		fold
		assert_work_named
		refute_matches "$(<folded)" 'decoy|_step'
	done
}

@test "--debug-dir takes a plain folder or a build-id tree, also once the program is gone" {
	record_stripped
	fold --debug-dir elsewhere
	assert_work_inlined
	rm work
	file_by_build_id elsewhere/work.debug tree
	fold --debug-dir tree
	assert_work_inlined
	fold --debug-dir tree --no-inline
	assert_work_named
}

@test "--symfs finds the unstripped program under its recorded path" {
	record_stripped
	mkdir -p "root$PWD"
	build_workload -o "root$PWD/work" names/work
	fold --symfs root
	assert_work_inlined
}

@test "a debug file of another build is never used, and is pointed out" {
	record_stripped
	build_decoy elsewhere/work.debug
	fold --debug-dir elsewhere
	assert_work_unnamed
	assert_matches "$(<warnings)" 'elsewhere/work.debug is not from the build that was recorded'
	mkdir right
	build_workload -o right/work names/work
	fold --debug-dir right
	assert_work_inlined
}

@test "debug info that dwz has shared among files is put together" {
	require_tool dwz
	build_workload names/work
	build_workload -o sibling names/work -O3
	dwz -m shared.dwz -M /usr/lib/debug/.dwz/flamerec-test/shared.dwz work sibling
	mkdir -p tree/.dwz/flamerec-test
	mv shared.dwz tree/.dwz/flamerec-test/
	record_work ./work
	fold --debug-dir tree
	assert_work_inlined
	fold
	assert_work_named
	assert_matches "$(<warnings)" 'part of it is in .*shared.dwz, which is missing'

	# libdw would follow a link in the shared file by itself, to whatever is there.
	mkfifo further
	printf '%s\0build-id' "$PWD/further" >further.link
	objcopy --add-section .gnu_debugaltlink=further.link tree/.dwz/flamerec-test/shared.dwz
	fold --debug-dir tree
	assert_work_named
	assert_matches "$(<warnings)" 'shared.dwz, which links to yet another file'
}

@test "debuginfod is asked only by the readers, and only with DEBUGINFOD_URLS" {
	require_debuginfod
	record_stripped
	serve_debug_file elsewhere/work.debug
	DEBUGINFOD_URLS=$server record_work ./work
	fold
	assert_work_unnamed
	assert_equal "$(<requests)" ''
	DEBUGINFOD_URLS=$server fold
	assert_work_inlined
}

@test "more modules than descriptors: all have their inline frames" {
	build_workload names/work
	# shellcheck disable=SC2016 # For the workload's shell.
	record_work sh -c 'for n in $(seq 40); do cp work work$n && ./work$n 5; done'
	(ulimit -Sn 24 && fold)
	assert_time heavy ';heavy_work;outer_step;inner_step(;|$)' 25
	mv folded unlimited
	(ulimit -n 24 && fold)
	refute_matches "$(<warnings)" 'ulimit'
	diff unlimited folded
}

@test "vmlinux and a module's unlinked file add inline frames to kernel addresses" {
	mkdir debug
	cat >driver.c <<-'END'
		volatile int port;
		static inline __attribute__((always_inline)) void poke(void) { port = 1; }
		void first(void) { port = 0; }
		void second(void) { poke(); }
	END
	cc -O2 -g -fno-pic -fno-toplevel-reorder -c driver.c
	ld -r --build-id driver.o -o debug/driver.ko
	ld --build-id -e first -Ttext 0xffffffff81000000 driver.o -o debug/vmlinux
	local second
	second=0x$(nm driver.o | awk '$3 == "second" { print $1 }')
	build_tool kernel_frame
	assert_equal "$(./kernel_frame debug '[kernel]' debug/vmlinux second "$second")" 'second;poke'
	assert_equal "$(./kernel_frame debug '[driver]' debug/driver.ko second "$second")" 'second;poke'
	# The kernel has put another section first, so the offset means something else.
	assert_equal "$(./kernel_frame debug '[driver]' debug/driver.ko third "$second")" third
}

# Turns the output of `addr2line -a -f -i` into frame_dump's lines, less the module.
tabulate() {
	awk '/^0x/ { sub(/^0x0*/, "0x"); printf "%s%s", (NR > 1 ? "\n" : ""), $0; next }
		{ name = $0; sub(/ inlined at .*/, "", name); getline; split($0, place, ":") }
		{ printf "\t%s %d", name, place[2] }
		END { print "" }'
}

# The outermost name is the symbol's, which for a clone or an alias is not the one in the DWARF.
inlined_names() {
	sed -E 's/ [0-9]+(\t|$)/\1/g; s/\t[^\t]*$//'
}

line_numbers() {
	sed -E 's/\t[^\t]* ([0-9]+)/ \1/g'
}

# answers PEER: its lines for at least the addresses in `frames`. eu-addr2line takes about 30 ms for
# each, so what a peer has said of this very build of the program is kept for later runs.
answers() {
	local kept
	kept=$WORKLOAD_CACHE/$1-$({ "$1" --version && cat inlined; } | md5sum | cut -c 1-32)
	touch "$kept"
	if cut -f 1 frames | grep -vxFf <(cut -f 1 "$kept") >unasked; then
		"$1" -a -f -i -e inlined <unasked >said || return
		tabulate <said >>"$kept"
	fi
	cat "$kept"
}

# differing PEER FILTER: our lines for the addresses in `frames` of which the peer says otherwise.
differing() {
	answers "$1" >theirs
	"$2" <frames | grep -vxFf <("$2" <theirs) || true
}

# assert_rare FILE: its lines are at most 0.1% of those in `frames`.
assert_rare() {
	head -n 10 "$1"
	assert_at_most "$(wc -l <"$1")" "$(($(wc -l <frames) / 1000))"
}

@test "inline frames and lines agree with binutils and elfutils, on a large C++ program" {
	require_tool eu-addr2line addr2line c++
	build_workload ../bench/workloads/inlined
	flamerec-record -q --no-sched -F 4000 -- ./inlined 1000 >/dev/null
	build_tool frame_dump
	./frame_dump flamerec.frec | grep "^$PWD/inlined" | cut -f 2- >frames
	assert_at_least "$(grep -cP '(\t.*){4}' frames)" 300
	differing addr2line inlined_names >from_binutils
	assert_rare from_binutils
	# eu-addr2line 0.188 is alone in its answer at about one instruction in 150 of this program,
	# and now and then those are sampled. Wherever it differs, binutils must be on our side.
	differing eu-addr2line inlined_names >from_elfutils
	assert_equal "$(grep -xFf from_binutils from_elfutils)" ""
	assert_at_most "$(wc -l <from_elfutils)" "$(($(wc -l <frames) / 100))"
	# Where a function is inlined twice, it can also give the other call's line.
	differing addr2line line_numbers >lines
	assert_rare lines
}
