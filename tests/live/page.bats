# The HTML page, in headless browsers. Every scene also fails on a console error or a request.
load helpers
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
	record_ledger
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

@test "the page draws a comparison" {
	cp "$RECORDINGS/jobs-base.frec" base.frec
	use_recording jobs-slower
	flamerec report --diff base.frec flamerec.frec --normalize -o flamerec.html
	scene scenes/diff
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
}

@test "Firefox: a dragged range equals collapse --time in each view" {
	scene_in_firefox scenes/range
}

@test "a page with nothing to show is not written" {
	use_recording jobs-base
	run flamerec report --off-cpu -o page.html
	assert_status 1
	assert_matches "$output" 'flamerec record'
	[[ ! -e page.html ]]
}
