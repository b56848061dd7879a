# The annotate view on real programs, and the advice that it gives. The sums themselves, and odd
# source files, are in tests/unit/report_annotate_test.c and report_source_test.c.

load helpers
load names
load advice

setup_file() {
	cd "$BATS_FILE_TMPDIR" && build_tool sample_at
}

setup() {
	common_setup
	require_tool jq objdump
}

# line_of FILE WORDS: the number of the line of a workload that has those words.
line_of() {
	grep -n -m 1 -e "$2" "$WORKLOADS/$1" | cut -d : -f 1
}

# annotate FLAG...: leaves the view's JSON in `out`, and its messages in `said`.
annotate() {
	succeed flamerec report --view annotate --format json "$@"
}

assert_json() {
	assert_equal "$(jq -cr "$1" out)" "$2"
}

# sample_at program|kernel FILE FUNCTION: makes flamerec.frec, with a sample at each instruction of
# the function. Those are left in `addresses`.
sample_at() {
	"${OBJDUMP:-objdump}" --no-show-raw-insn --disassemble="$3" "$2" |
		awk -F : '/^ *[0-9a-f]+:/ { sub(/^ */, "", $1); print $1 }' >addresses
	local addresses
	mapfile -t addresses <addresses
	# The kernel's addresses count from the start of its code.
	[[ $1 != kernel ]] || addresses=(0)
	"$BATS_FILE_TMPDIR/sample_at" "$1" "$2" "${addresses[@]}" >flamerec.frec
}

assert_objdumps_instructions() {
	jq '.instructions[] | select(.total == 1) | .address' out | xargs printf '%x\n' | diff addresses -
}

# Builds ./app from a copy of slow_line.c in ./src, named by a relative path.
build_app() {
	mkdir -p src
	cp "$WORKLOADS/slow_line.c" src
	"${@:-${CC:-cc}}" -O2 -g -Wl,--build-id src/slow_line.c -o app
}

# agrees_with_perf SOURCE COMMAND...
agrees_with_perf() {
	require_perf_tool
	export HOME=$PWD
	private_perf record -q --no-bpf-event -m 8M -e cpu-clock:u -F 2000 -- "${@:2}" >/dev/null
	private_perf annotate --stdio --no-source -n -s crunch |
		awk '$2 == ":" && $1 > 0 && $3 ~ /^[0-9a-f]+:$/ { sub(":", "", $3); print $3, $1 }' >theirs
	assert_at_least "$(wc -l <theirs)" 3
	annotate --asm --function crunch perf.data
	jq -r '.instructions[] | select(.self > 0) | "\(.address) \(.self)"' out |
		xargs printf '%x %d\n' | diff theirs -

	# perf gives a sample to the line of the innermost function, as addr2line does.
	cut -d ' ' -f 1 theirs | addr2line -e "$2" | sed 's|.*/||; s/ .*//' | paste - theirs |
		awk '{ sums[$1] += $3 } END { for (line in sums) print line, sums[line] }' | sort >their_lines
	jq -r '[.lines[] | recurse(.inlined[]) | select(.self > 0)] | group_by([.file, .line])[] |
		"\(.[0].file | sub(".*/"; "")):\(.[0].line) \(map(.self) | add)"' out | sort | diff their_lines -

	assert_json '.lines[0].line' "$(line_of "$1" SLOW)"
	assert_json '.lines[0].text | test("SLOW")' true
	assert_json '.instructions | max_by(.self) | .loop_depth' 1
	flamerec report --view top -o top.json perf.data
	jq -c '.functions[] | select(.name == "crunch")' top.json >top
	assert_json '.lines | [(map(.self) | add), (map(.total) | add)]' "$(jq -c '[.self, .total]' top)"
	assert_json '.instructions | map(.total) | add' "$(jq .total top)"
}

@test "C: the slow line is first, and lines and instructions weigh what perf annotate says" {
	build_workload slow_line -Wl,--build-id
	agrees_with_perf slow_line.c ./slow_line 150
}

@test "Rust: the same" {
	require_tool rustc
	rustc -O -g -C prefer-dynamic -C rpath "$WORKLOADS/slow_line.rs"
	agrees_with_perf slow_line.rs ./slow_line 60
}

@test "the summary leads to the slow line, and a wait is at the line that slept" {
	require_kernel_perf
	build_workload slow_line
	flamerec record -q -- ./slow_line 100 >/dev/null
	flamerec report >said
	follow '^  (flamerec report --view annotate) '
	assert_matches "$(grep -A 2 '^Hottest' out)" "slow_line.c:$(line_of slow_line.c SLOW) "
	annotate --function main --state sleeping --asm
	assert_json '.lines[0].line' "$(line_of slow_line.c SLEEPS)"
	assert_json '.instructions | max_by(.total) | .text | test("<nanosleep@plt>")' true
}

@test "Python: the slow line is first, and an edited script is said to be" {
	require_perf
	find_python 11
	cat >script.py <<-'END'
		def work():
		    total = 0
		    for turn in range(8):
		        total += sum(range(1000000))  # SLOW
		work()
	END
	touch -d yesterday script.py
	# shellcheck disable=SC2154 # find_python sets it.
	flamerec record -q --no-sched -- "$python" -I -S script.py
	annotate --function 'work (script.py)'
	assert_json '[.lines[0].line, (.lines[0].text | test("SLOW")), .sources[0].check]' '[4,true,"older"]'
	assert_json '.lines | [(map(.self) | add), (map(.total) | add)]' "$(jq -c '.function | [.self, .total]' out)"
	touch -d tomorrow script.py
	annotate --function 'work (script.py)'
	assert_said 'script.py is newer than the recording'
	sed -i '1i # Another version, with an old date.' script.py
	touch -d yesterday script.py
	annotate --function 'work (script.py)'
	assert_said 'script.py is not the file that was run'
}

@test "a stripped program has instructions, and with its debug file lines" {
	build_workload -o app slow_line -Wl,--build-id
	sample_at program app crunch
	mkdir debug
	split_debug app
	mv app.debug debug
	refute_matches "$(flamerec report)" annotate
	hear flamerec report --view annotate
	assert_said 'has no line information; build it with -g'
	follow_flags '(--asm) shows' flamerec-report --view annotate --format json
	assert_objdumps_instructions
	assert_json '.lines' '[]'
	annotate --debug-dir debug --function crunch
	assert_json '.lines[0].line' "$(line_of slow_line.c SLOW)"
}

@test "code comes only from the recorded build" {
	build_workload -o app slow_line -Wl,--build-id
	sample_at program app crunch
	flamerec report -o copy.frec
	mkdir kept
	mv app kept
	build_workload -o app slow_line -Wl,--build-id -O1
	run flamerec report --asm
	assert_status 1
	assert_matches "$output" 'app is not the build that was recorded; .* --debug-dir'
	annotate --asm copy.frec --function crunch
	assert_said 'no instructions: a copy does not lead .* --debug-dir'
	assert_json '.instructions' '[]'
	local recording
	for recording in flamerec.frec copy.frec; do
		annotate --asm --debug-dir kept --function crunch $recording
		assert_objdumps_instructions
	done
}

@test "x86-64 and arm64 are read on either machine, with calls named and loops marked" {
	local triple
	for triple in x86_64-linux-gnu aarch64-linux-gnu; do
		require_tool $triple-gcc
		CC=$triple-gcc build_workload -o app slow_line -Wl,--build-id
		OBJDUMP=$triple-objdump sample_at program app main
		annotate --asm --function main
		assert_objdumps_instructions
		assert_json '[.instructions[] | [(.text | capture("<(?<name>crunch|printf@plt)>").name), .loop_depth] |
			select(length == 2)]' '[["crunch",1],["printf@plt",0]]'
	done
}

@test "a call through the global offset table is named" {
	require_tool x86_64-linux-gnu-gcc
	CC=x86_64-linux-gnu-gcc build_workload -o app slow_line -Wl,--build-id -fno-plt
	OBJDUMP=x86_64-linux-gnu-objdump sample_at program app main
	assert_matches "$(flamerec report --asm --function main)" 'callq \*.*\(%rip\) <printf>'
}

@test "an inlined function has only its own instructions" {
	build_workload -o app slow_line -Wl,--build-id
	sample_at program app crunch
	annotate --asm --function mix
	assert_json '.instructions | map([.in, .line]) | unique' "[[\"crunch\",$(line_of slow_line.c '\* INLINED')]]"
	assert_json '.instructions | map(.total) | add' "$(jq .function.total out)"
}

@test "an inlined generic has the instructions of all its instances" {
	require_tool rustc
	cat >app.rs <<-'END'
		#[inline(always)]
		fn scramble<T: Copy + std::ops::BitXor<Output = T>>(value: &T, salt: &T) -> T {
		    std::hint::black_box(*value ^ *salt)
		}
		#[inline(never)]
		#[no_mangle]
		fn crunch(narrow: &u32, wide: &u64) -> u64 {
		    u64::from(scramble(narrow, &77)) + scramble(wide, &99)
		}
		fn main() {
		    println!("{}", crunch(std::hint::black_box(&1), std::hint::black_box(&2)));
		}
	END
	rustc -O -g -C prefer-dynamic app.rs
	sample_at program app crunch
	annotate --asm --function app::scramble
	assert_json '.instructions | map(select(.text | test("^(xor|eor)"))) | length' 2
	assert_json '.instructions | map(.total) | add' "$(jq .function.total out)"
}

@test "the kernel has instructions and lines from its vmlinux" {
	mkdir debug
	echo 'int start(int n) { return n + 1; }' >start.c
	cc -O2 -g -nostdlib -static -Wl,--build-id,-e,start start.c -o debug/vmlinux
	sample_at kernel debug/vmlinux start
	run flamerec report --asm
	assert_matches "$output" 'only from its vmlinux; .* --debug-dir'
	annotate --asm --debug-dir debug
	assert_json '[.lines[0].line, .instructions[0].total, (.instructions[-1].text | test("ret"))]' '[1,1,true]'
}

@test "source that has moved or changed is said to have, and --source-dir finds the right one" {
	build_app
	sample_at program app crunch
	(mkdir elsewhere && cd elsewhere && annotate ../flamerec.frec && refute_said source)
	mv src kept
	annotate
	assert_said 'src/slow_line.c is missing; .* --source-dir'
	mkdir src
	echo '/* edited */' | cat - kept/slow_line.c >src/slow_line.c
	touch -d tomorrow src/slow_line.c
	annotate
	assert_said 'src/slow_line.c is (newer than the build|not the file that was built).* --source-dir'
	annotate --source-dir kept
	refute_said slow_line.c
	assert_json '.lines[0].text | test("SLOW")' true
}

@test "a copy has no date of the build, so it vouches for source only with the program's file" {
	build_app
	sample_at program app crunch
	flamerec report -o copy.frec
	annotate
	[[ $(jq -r '.sources[0].check' out) == older ]] || skip "needs a compiler that writes no MD5"
	annotate copy.frec
	assert_said 'slow_line.c may not be the file that was built.* --debug-dir'
	annotate --debug-dir . copy.frec
	refute_said slow_line.c
}

@test "DWARF 5's MD5 decides, whatever the dates say" {
	require_tool clang
	build_app clang -gdwarf-5 -gz
	sample_at program app crunch
	touch -d tomorrow src/slow_line.c
	annotate
	assert_json '.sources[0].check' verified
	sed -i 's/SLOW/slow/' src/slow_line.c
	touch -d yesterday src/slow_line.c
	annotate
	assert_said 'slow_line.c is not the file that was built'
}

@test "debuginfod gives the source and the code" {
	require_debuginfod
	build_app
	sample_at program app crunch
	local served
	served=served/buildid/$(build_id app)
	mkdir -p "$served/source$PWD"
	mv src "$served/source$PWD"
	cp app "$served/executable"
	serve_debug_file app
	# shellcheck disable=SC2154 # serve_debug_file sets it.
	DEBUGINFOD_URLS=$server annotate --asm
	assert_json '[.sources[0].check, (.lines[0].text | test("SLOW"))]' '["verified",true]'
	assert_objdumps_instructions
}

@test "--embed-source lists what it puts into a copy, which then needs no file" {
	build_app
	sample_at program app crunch
	succeed flamerec report --embed-source -o copy.frec
	assert_said "embedded [0-9]+ lines of $(realpath src/slow_line.c)\$"
	mv src kept
	annotate copy.frec
	assert_json '.lines[0].text | test("SLOW")' true
	succeed flamerec report --embed-source -o again.frec
	assert_said '1 source file is not embedded: .* is missing; .* --source-dir'
	succeed flamerec report --embed-source --source-dir kept -o again.frec
	assert_said 'embedded [0-9]+ lines of .*/kept/slow_line.c$'
}
