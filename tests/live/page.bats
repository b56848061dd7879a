# The HTML page, in headless Chromium. Every scene also fails on a console error or a request.
load helpers
load page/inputs
load page/stage

record_ledger() {
	require_kernel_perf
	build_workload ledger
	flamerec record -q --wakers -- ./ledger
}

@test "each view's total and a search's share equal collapse's" {
	record_ledger
	scene scenes/views
}

@test "a dragged range equals collapse --time, and survives a reload" {
	scene scenes/range
}

@test "the critical path, and a range of it, weigh what collapse says" {
	require_kernel_perf
	build_workload relay
	flamerec record -q --wakers -- ./relay >measured
	flamerec report --critical-path -o flamerec.html
	scene scenes/path
}

@test "estimated wakers weigh what collapse says" {
	cp "$ROOT/tests/data/format-1-additions/wakers-subsampled.frec" flamerec.frec
	scene scenes/storm
}

@test "where periods vary, a range or a thread is shared out as collapse does it" {
	use_recording fault-rates
	scene scenes/periods
}

@test "chosen threads equal collapse --only-tid" {
	scene scenes/threads
}

@test "a click zooms, and breadcrumbs and Back undo it" {
	scene scenes/zoom
}

@test "the keyboard moves about the inverted graph" {
	scene scenes/keyboard
}

@test "the table of functions equals top, with callers and callees" {
	scene scenes/functions
}

@test "themes, a narrow window and a mangled address" {
	scene scenes/looks
}

@test "markup in a command and a thread's name stays text" {
	require_perf
	# shellcheck disable=SC2016 # For the inner shell.
	flamerec record -q -- bash -c \
		'printf "</script>\e[1m\"\xff" >/proc/self/comm; for ((i = 0; i < 50000; i++)); do :; done' \
		'</script><img src=x onerror=alert(1)>'
	scene scenes/hostile
}

@test "a counter's lane adds up to the counters view, and follows the range" {
	require_perf
	build_workload counted
	flamerec record -q --count page-faults -I 100 -- ./counted phases 2000
	scene scenes/counters
}

@test "the table tells functions apart, and the flame graph goes by name" {
	require_perf
	require_tool "${CXX:-c++}"
	"${CXX:-c++}" -O2 -g -I"$ROOT" "$WORKLOADS"/namesakes/{first,second}.cpp -o app
	flamerec record -q -F 4000 -- ./app
	flamerec report --hide '^spin$' -o flamerec.html
	scene functions/namesakes
}

@test "the page reads a waker's stack as top and callers do" {
	use_recording ledger
	flamerec report --wakers -o flamerec.html
	scene functions/wakers
}

@test "the source pane equals the annotate view, and has text only with --embed-source" {
	cp "$ROOT/tests/data/format-1-additions/source.frec" flamerec.frec
	scene source/weightsAlone
	flamerec report --embed-source -o flamerec.html
	scene source/embedded
	flamerec report --lines -o lines.html
	run -1 grep -c 'id="data-lines-' lines.html
}

@test "the source pane has a Python function's lines, running and waiting" {
	require_kernel_perf
	require_tool /usr/bin/python3
	cat >script.py <<-'END'
		import time
		def work():
		    while time.process_time() < 0.3:
		        sum(range(100000))  # SLOW
		    time.sleep(0.3)  # SLEEPS
		work()
	END
	touch -d yesterday script.py
	flamerec record -q -- /usr/bin/python3 -I -S script.py
	flamerec report --embed-source -o flamerec.html
	scene source/python
}

@test "a finding tells namesakes apart by their modules" {
	printf 'app 7 1.0: 1000 cpu-clock:\n\t1000 %s (/bin/%s)\n\n' \
		crunch one crunch one crunch one crunch two crunch two alone two >flamerec.frec
	flamerec report -o flamerec.html
	scene findings/namesakes
}

@test "Back undoes each choice but the theme, and stays on the page" {
	scene choices/back
}

@test "each search, filter or range that is typed is one step" {
	scene choices/typedSteps
}

@test "the page names its filters, and its command gives its numbers" {
	use_recording ledger
	flamerec report --wall --grep "^post_p|it's" --time 1s,3s -o flamerec.html
	scene choices/written
}

@test "a range of recordings that began apart has no command, since --time counts from each start" {
	require_perf
	for name in first second; do
		flamerec record -q -o "$name.frec" -- sleep 0.01
	done
	flamerec report --wall first.frec second.frec -o flamerec.html
	scene choices/merged
}

@test "a comparison tells a function that moved from one that is gone, and sorts by its numbers" {
	write_moved
	scene comparison/moved
	flamerec report --diff base.frec flamerec.frec -o diff.svg
	assert_matches "$(grep -A1 '<title>moved$' diff.svg)" '\(gone on this path\)'
	assert_matches "$(grep -A1 '<title>dropped$' diff.svg)" '\(gone\)'
}

@test "a narrow window keeps the headings, the ids and the readout" {
	scene access/narrow
}

@test "the keyboard's focus can be seen, is kept, and soon reaches the callers" {
	write_names
	scene access/focus
}

@test "a typed range is kept, and one that is too short or past the end says so" {
	scene choices/typedRange
}

@test "a search finds names as they are shown, however narrow their frames" {
	write_names
	scene names/search
}

@test "the SVG reads a search as the page does" {
	write_names
	flamerec report -o flamerec.svg
	scene names/svg
}

@test "a double click zooms once, and the inverted graph explains its narrow frames" {
	write_names
	scene names/graph
}

@test "a cut or damaged page says so" {
	scene access/broken
}

@test "the mouse and the keys focus, hide and fold, and Back undoes that" {
	scene reshaping/controls
}

@test "the findings are the summary's, and each leads to its view" {
	scene findings/summary
}

@test "a comparison has the verdicts of the diff view, and names its base" {
	cp "$RECORDINGS/jobs-base.frec" base.frec
	use_recording jobs-slower
	flamerec report --diff base.frec flamerec.frec --normalize -o flamerec.html
	scene comparison/verdicts
}

@test "a comparison opens with a verdict on each weight" {
	use_recording ledger
	flamerec report --exclude fdatasync -o base.frec
	flamerec report --diff base.frec -o flamerec.html
	scene comparison/weights
}

@test "reshaped stacks, with wakers and ranges, are those of the page's command" {
	use_recording ledger
	write_probed
	scene reshaping/recorded
}

@test "so are recursive stacks, and those with awkward names" {
	write_recursion
	write_probed
	scene reshaping/recursive
	write_probed --fold-recursion --focus '^parse$' --hide '^lex$'
	scene reshaping/writtenFolded
}

@test "a match in an inlined frame stands out" {
	scene names/inlined
}

@test "choosing a row keeps the rows that were added to the table" {
	write_names
	scene names/more
}

@test "a page without times has Reset" {
	printf '%s\n' 'app 1/1 cycles:' '    1 f (app)' '' 'other 2/2 cycles:' '    1 g (app)' '' >flamerec.frec
	scene choices/withoutTimes
}

@test "a pprof profile has a length but no times, and so gets no timeline and no chart" {
	flamerec report "$RECORDINGS/ledger.frec" -o profile.pb.gz
	flamerec report profile.pb.gz -o flamerec.html
	run -1 grep -cE 'id="data-(lanes|series|chart)"' flamerec.html
	grep -q 'id="data-view-0"' flamerec.html
}

@test "the page, the SVG and the terminal round each share once, and alike" {
	# 70 of 4,528 is just under 1.55%, and 283 is exactly halfway between two tenths.
	printf 'app;f%d %d\n' 0 70 1 283 2 2 3 849 4 3324 >flamerec.frec
	scene names/shares
}

@test "a page with nothing to show is not written" {
	use_recording jobs-base
	run flamerec report --off-cpu -o page.html
	assert_status 1
	assert_matches "$output" 'flamerec record'
	[[ ! -e page.html ]]
}

# made_up_samples COUNT MICROSECONDS EXPRESSION: records that many samples, so far apart. The awk expression
# gives the function that main calls in sample i.
made_up_samples() {
	awk "BEGIN {
		for (i = 0; i < $1; i++)
			printf \"app 7 %.6f: %d cpu-clock:\\n\\t1 %s (app)\\n\\t2 main (app)\\n\\n\", 5 + i * $2 / 1e6, $2 * 1000, $3
	}" | flamerec report -o flamerec.frec -
}

@test "the chart's sums equal collapse's, for a range, threads, a search and a focus" {
	scene chart/sums
}

@test "a function is taken from the chart with its weight, and Escape there leaves the graph's zoom" {
	scene chart/leaving
}

@test "the critical path is drawn on the lane that has it, and its finding leads to the chart" {
	require_kernel_perf
	flamerec record -q -- sh -c 'sleep 0.3; :'
	scene chart/path
}

@test "keys, a drag and the wheel move the chart, and Back undoes each" {
	scene chart/gestures
}

@test "the chart has calls in their order, and a click zooms to one" {
	made_up_samples 3000 1000 'i < 1000 ? "parse" : "emit"'
	scene chart/order
}

@test "a long chart says how coarse it is, keeps its sums, and its advice gives the detail" {
	made_up_samples 110000 200 'i % 2 ? "odd" : "even"'
	scene chart/coarse
}

@test "a focus says when the chart may have folded its function's calls away" {
	made_up_samples 110000 200 'i % 4 ? "leaf" i % 1009 : "hot"'
	scene chart/brief
}

@test "the lanes are the tree of processes, with command lines and the critical path" {
	require_kernel_perf
	for ((i = 0; i < 60; i++)); do echo "/bin/echo word-$i."; done >script
	flamerec record -q --argv --wakers -- sh script >/dev/null
	scene chart/processes
}

@test "the lanes mark the stalls that their view lists, and a click shows one in the chart" {
	require_kernel_perf
	build_workload slow_request
	flamerec record -q -- ./slow_request sleep >/dev/null
	scene chart/stalls
}
