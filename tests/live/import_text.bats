# perf script text, folded stacks and summed stacks, from made-up lines and from perf itself.
load helpers

script_text() {
	cat <<-'EOF' | sed 's/^>/\t/'
		web worker 7/8 [001] 10.000100: 250 cpu-clock:u:
		>ffffffff81000010 do_read+0x10 ([kernel.kallsyms])
		>1234 std::function<void (int)>::call(int) const+0x4 (/usr/lib/libx.so.1)
		>1100 (anonymous namespace)::serve(char const*) (/srv/my app (deleted))
		>1000 [unknown] (/srv/my app (deleted))

		java 9/9 [000] 10.000200: 100 cpu-clock:u:
		>7f00 Lorg/Outer;::run->Lorg/Inner;::step(I)V (/tmp/perf-9.map)
		>7e00 net/http.(*Client).Do (/srv/proxy)

		java 9/9 [000] 10.000250: 1 page-faults:
		>7e00 touch (/srv/proxy)

		w 5/5 [000] 10.000300: 30 cpu-clock:u:
		>0 [unknown] ([unknown])
		>10 operator<<(std::ostream&, Pair<int>) (/bin/w)
	EOF
}

SCRIPT_FOLDED='java;net/http.(*Client).Do;org/Outer:::run;org/Inner:::step_[i] 100
w;operator<<;[unknown] 30
web_worker;[my app];(anonymous namespace)::serve;std::function<void (int)>::call;do_read 250'

folded_text() {
	printf '%s\n' 'app;main;read file 3' 'app;main;café;😀 2' 'alone 4' 'app;main;read file 10'
}

FOLDED_SUMMED='alone 4
app;main;café;😀 2
app;main;read file 13'

# assert_folds_to EXPECTED [FLAG...] <INPUT
assert_folds_to() {
	run --separate-stderr flamerec collapse "${@:2}" -
	assert_status 0
	assert_equal "$output" "$1"
}

# shellcheck disable=SC2154 # run sets $stderr.
assert_warns() {
	assert_matches "$stderr" "$1"
}

@test "perf script text folds by period, with tidied names, and the other events are named" {
	assert_folds_to "$SCRIPT_FOLDED" < <(script_text)
	assert_warns 'page-faults.*--event'
	assert_folds_to 'java;touch 1' --event-filter page-faults < <(script_text)
	assert_folds_to 'w;operator<<;[unknown] 1' --unit samples --comm w < <(script_text)
	assert_folds_to 'w;operator<<;[unknown] 30' --time 150us,1s < <(script_text)
}

@test "the flags of stackcollapse-perf.pl" {
	script_text >text
	flamerec collapse --all --tid --addrs text >folded
	assert_matches "$(<folded)" 'java-9/9;[^ ]*;org/Outer:::run_\[j\];org/Inner:::step_\[i\] 100'
	assert_matches "$(<folded)" 'web_worker-7/8;\[my app <1000>\];.*;do_read_\[k\] 250'
	assert_matches "$(<folded)" 'w-5/5;operator<<;\[unknown <0>\] 30'
}

@test "text made without -g folds its one frame, and says so" {
	assert_folds_to 'cc1;parse 20' <<-'EOF'
		             cc1 12  3.000001:  10 cycles:      4011 parse+0x1 (/bin/cc1)
		             cc1 12  3.000002:  10 cycles:      4012 parse+0x2 (/bin/cc1)
	EOF
	assert_warns 'no call chains.*perf record -g'
}

@test "headings with few fields, or a name that ends in a number" {
	assert_folds_to 'pool_2;f 1' < <(printf 'pool 2 31 [003] 1.5: cycles:\n\t10 f (/x)\n')
	assert_folds_to 'a;g;f 2' < <(printf 'a 31\n\t10 f\n\t20 g\n\na 31\n\t10 f\n\t20 g\n')
	assert_folds_to 'a;g;f 1' < <(printf 'a 31 cycles:\n\t10 f (/x)\n  f.c:3\n\t20 g (/x)\n  g.c:9\n')
}

@test "folded stacks are summed and sorted" {
	assert_folds_to "$FOLDED_SUMMED" < <(folded_text)
	assert_folds_to 'app;main;read file 13' --comm app --grep read < <(folded_text)
	require_tool jq
	folded_text | flamerec report --view top --format json - >top.json
	assert_equal "$(jq -r '[.functions[] | "\(.name)=\(.self)"][:3] | join(",")' top.json)" \
		'read file=13,alone=4,😀=2'
}

@test "a folded line's first name is a function and a thread" {
	printf '%s\n' 'main;parse 10' 'other;x 3' 'main 7' 'main;print 5' >folded
	assert_folds_to $'main 7\nmain;parse 10\nmain;print 5' --grep '^main$' <folded
	assert_equal "$stderr" ''
	assert_folds_to 'other;x 3' --exclude '^main$' --tid <folded
	assert_warns 'no ids for --pid or --tid'
	require_tool jq
	flamerec report folded -o copy.frec
	for input in folded copy.frec; do
		flamerec report --view top "$input" -o top.json
		assert_equal "$(jq -c '.functions[] | select(.name == "main") | [.self, .total]' top.json)" '[7,22]'
		flamerec report --view threads "$input" -o threads.json
		assert_equal "$(jq -c '[.threads[] | .comm, .samples]' threads.json)" '["main",22,"other",3]'
	done
}

@test "fractional weights add up, and keep their widths in a graph" {
	assert_folds_to 'a;b 4' < <(printf 'a;b 1.5\na;b 2.5\n')
	printf 'a;wide 0.75\na;thin 0.25\n' | flamerec report --countname s --format svg - >flame.svg
	assert_matches "$(<flame.svg)" $'thin\n0.25 s, 25.00%'
}

@test "two weights a line are a comparison, unless only some names end in a number" {
	require_tool jq
	printf 'a;b 1000 4000\na;c 2000 0\n' >two
	flamerec report --format json two >diff.json
	assert_matches "$(jq -c . diff.json)" '"view":"diff"'
	assert_equal "$(jq -c '[.total.before, .total.after, .worst.name]' diff.json)" '[3000,4000,"b"]'
	flamerec collapse two >again
	cmp again two
	flamerec report two -o diff.html
	assert_matches "$(flamerec report two --format svg)" '[(]gone[)], shrank'
	assert_folds_to $'a;b 3\na;thread 1 20' < <(printf 'a;thread 1 20\na;b 3\n')
}

SAVED_FORMS=(crlf cr mark powershell utf16be spaced header trailing untabbed unended pasted coloured
	web gzip zstd)

as_saved() {
	case $1 in
	crlf) sed 's/$/\r/' ;;
	cr) tr '\n' '\r' ;;
	mark) printf '\xef\xbb\xbf' && cat ;;
	powershell) printf '\xff\xfe' && sed 's/$/\r/' | iconv -t UTF-16LE -f UTF-8 ;;
	utf16be) iconv -t UTF-16BE -f UTF-8 ;;
	spaced) sed G ;;
	header) printf '# ========\n# nrcpus online : 8\n#\n' && cat ;;
	trailing) sed 's/$/ \t/' ;;
	untabbed) expand ;;
	unended) head -c -1 ;;
	pasted)
		printf '%s\n' 'me@box:~$ perf script | head -n 40' '[ perf record: Woken up 1 times ]' \
			'Warning:' 'Processed 5 events and lost 1' && cat && printf '\nme@box:~$ '
		;;
	coloured) sed 's/main/\x1b[01;31m\x1b[K&\x1b[m\x1b[K/; s/^/\x1b[0m/' ;;
	web) expand | sed 's/^ /\xc2\xa0/; s/  / \xc2\xa0/g' ;;
	gzip | zstd) "$1" -c ;;
	esac
}

@test "files as people save them give the same result" {
	require_tool iconv gzip zstd
	for form in "${SAVED_FORMS[@]}"; do
		echo "$form"
		assert_folds_to "$SCRIPT_FOLDED" < <(script_text | as_saved "$form")
		assert_folds_to "$FOLDED_SUMMED" < <(folded_text | as_saved "$form")
	done
}

@test "summed stacks as people save them give the same result" {
	require_tool iconv gzip zstd
	printf '%s\n' 'Attaching 1 probe...' '' '@[' '    read+1' '    main+2' ', café]: 12' >bpftrace
	printf '%s\n' 'Sampling at 49 Hertz of all threads by user stack for 1 secs.' '' \
		'    read+0x1 [libc.so.6]' '    main+0x2 [app]' '    -                café (7)' '        12' >bcc
	# shellcheck disable=SC2016 # DTrace puts a backquote after the module.
	printf '%s\n' '' '  café' '              libc.so.1`read+0x1' '              app`main+0x2' \
		'               12' >dtrace
	printf '%b\n' '[11:16:33] Top 10 stacks with outstanding allocations:' \
		'\t12 bytes in 1 allocations from stack' '\t\t0x0010\tread+0x1 [libc.so.6]' \
		'\t\t0x0020\tmain+0x2 [app]' '\t\t0x0030\tcafé+0x2 [app]' >memleak
	for form in "${SAVED_FORMS[@]}"; do
		for tool in bpftrace bcc dtrace memleak; do
			assert_equal "$tool $form $(as_saved "$form" <"$tool" | flamerec collapse -)" \
				"$tool $form café;main;read 12"
		done
	done
}

@test "lines that cannot be read are counted, and the first is shown" {
	{ folded_text && printf 'app;main 1,5\napp;main\n'; } >text
	assert_folds_to "$FOLDED_SUMMED" <text
	assert_warns '2 lines could not be read.*line 5: app;main 1,5'
	run flamerec collapse --strict text
	assert_status 1
}

@test "cut compression gives what survives, with a warning" {
	seq -f 'app;f%g 100' 20000 | gzip | head -c 20000 >cut.gz
	run --separate-stderr flamerec collapse cut.gz
	assert_status 0
	assert_warns 'cut short'
	assert_equal "$(awk '{ print $2 }' <<<"$output" | sort -u)" 100
}

@test "other text is refused" {
	run flamerec collapse "$ROOT/LICENSE"
	assert_status 1
	assert_matches "$output" 'not a flamerec recording, perf.data, perf script text or folded'
}

# switch TIME CPU FROM STATE TO [FRAME...], in the spelling that $SPELLING names.
switch() {
	local from=${3%:*} from_id=${3#*:} to=${5%:*} to_id=${5#*:}
	printf '%s %s [%s] %s: sched:sched_switch: ' "$from" "$from_id" "$2" "$1"
	if [[ $SPELLING == long ]]; then
		echo "prev_comm=$from prev_pid=$from_id prev_prio=120 prev_state=$4 ==> next_comm=$to next_pid=$to_id next_prio=120"
	else
		echo "$3 [120] $4 ==> $5 [120]"
	fi
	(($# == 5)) || printf '\t10 %s ([kernel.kallsyms])\n' "${@:6}"
	echo
}

machine_text() {
	switch 1.000000 000 'my app:10' S db:11 schedule pipe_read
	printf 'db 11 [000] 1.300000: sched:sched_waking: comm=my app pid=10 prio=120 target_cpu=000\n'
	printf '\t10 %s ([kernel.kallsyms])\n' try_to_wake_up pipe_write
	switch 1.400000 000 db:11 D 'my app:10' schedule fsync
	printf 'my app 10 [000] 1.450000: sched:sched_waking: comm=db pid=11 prio=120 target_cpu=000\n'
	printf '\t10 %s ([kernel.kallsyms])\n' end_io asm_common_interrupt innocent
	switch 1.500000 000 'my app:10' R+ db:11 schedule compute
	switch 1.520000 000 db:11 X 'my app:10'
}

@test "scheduler text folds from switch times, in both spellings" {
	for SPELLING in long short; do
		assert_folds_to 'db;fsync;schedule;[runnable] 50000
db;fsync;schedule;[uninterruptible] 50000
my_app;compute;schedule;[runnable] 20000
my_app;pipe_read;schedule;[runnable] 100000
my_app;pipe_read;schedule;[sleeping] 300000' --off-cpu < <(machine_text)
	done
	machine_text | flamerec collapse --wakers - >folded
	assert_weight '^my_app;pipe_read.*;--;.*pipe_write;db$' folded 400000 0
	assert_weight '^db;fsync.*;--;end_io;asm_common_interrupt;\[interrupt\]$' folded 100000 0
}

@test "switches with nothing to end them give the perf command that does" {
	SPELLING=long
	{ switch 1.0 000 app:10 S swapper:0 schedule && switch 2.0 000 app:10 S swapper:0 schedule; } >text
	printf 'other 11 [001] 3.0: 1 cpu-clock:\n' >>text
	run flamerec collapse --off-cpu text
	assert_status 1
	assert_matches "$output" '2 of 2 waits have no switch-in.*perf record .*--switch-events'
}

@test "a thread whose exit the text does not show stops running at its last line" {
	printf '%s\n' 'brief 11 1.000000: PERF_RECORD_SWITCH IN' 'brief 11 1.002000: 1000000 cpu-clock:' \
		$'\t10 work (/x)' '' 'long 10 1.003000: PERF_RECORD_SWITCH OUT' \
		'long 10 2.003000: PERF_RECORD_SWITCH IN' >text
	assert_folds_to $'brief;work 2000\nlong;[no stack];[blocked] 1000000' --wall <text
	flamerec report text -o copy.frec
	assert_folds_to 'brief;work 2000' --wall --comm brief <copy.frec
	# A record of whole CPUs would have had its last switch.
	sed -i 's/_SWITCH/&_CPU_WIDE/' text
	assert_folds_to 'brief;work 1003000' --wall --comm brief <text
}

@test "off-CPU time from perf's own text is what the workload measured" {
	require_kernel_perf
	require_perf_tool
	build_workload waiter -O1 -fno-omit-frame-pointer
	private_perf record -q --no-bpf-event -g -e sched:sched_switch --switch-events \
		--no-buildid-cache -- ./waiter nap >measured
	private_perf script --show-switch-events >text
	flamerec collapse --off-cpu text >folded
	assert_weight 'nanosleep' folded "$(awk '$1 == "long_sleep" { print $2 }' measured)" 5
	flamerec report text -o copy.frec
	assert_equal "$(flamerec collapse --off-cpu copy.frec)" "$(<folded)"
}

@test "pprof refuses inputs whose units do not convert, rather than leave out their samples" {
	script_text >script.txt
	folded_text >folded.txt
	run flamerec report script.txt folded.txt -o out.pb.gz
	assert_status 1
	assert_matches "$output" 'cannot merge cpu-clock:u .* with folded stacks'
}

@test "every view and format takes imported text" {
	script_text >script.txt
	folded_text >folded.txt
	printf '@[\n    read+1\n    main+2\n, app]: 12\n' >summed.txt
	for input in script.txt folded.txt summed.txt; do
		for view in summary top callers threads events; do
			[[ -n $(flamerec report --view "$view" "$input") ]]
		done
		for ending in svg html pb.gz frec; do
			flamerec report -o "out.$ending" "$input"
		done
		assert_equal "$(flamerec collapse out.frec)" "$(flamerec collapse "$input")"
	done
}
