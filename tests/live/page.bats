# The HTML page, in headless Chromium. Every scene also fails on a console error or a request.
load helpers

# scene NAME [STEM]: plays it on STEM.html, which by default shows a kept recording of the ledger.
scene() {
	require_npm_package playwright-core
	require_tool "${CHROMIUM:-chromium}"
	if [[ -z ${2:-} ]]; then
		use_recording ledger
		flamerec report -o flamerec.html
	fi
	node "$BATS_TEST_DIRNAME/page/scenes.cjs" "$1" "${2:-flamerec}".{html,frec}
}

record_ledger() {
	require_kernel_perf
	build_workload ledger
	flamerec record -q --wakers -o ledger.frec -- ./ledger
	flamerec report -o ledger.html ledger.frec
}

@test "each view's total and a search's share equal collapse's" {
	record_ledger
	scene views ledger
}

@test "a dragged range equals collapse --time, and survives a reload" {
	scene range
}

@test "the critical path, and a range of it, weigh what collapse says" {
	require_kernel_perf
	build_workload relay
	flamerec record -q --wakers -o relay.frec -- ./relay >measured
	flamerec report --critical-path -o relay.html relay.frec
	scene path relay
}

@test "estimated wakers weigh what collapse says" {
	cp "$ROOT/tests/data/format-1-additions/wakers-subsampled.frec" storm.frec
	flamerec report -o storm.html storm.frec
	scene storm storm
}

@test "where periods vary, a range or a thread is shared out as collapse does it" {
	use_recording fault-rates
	flamerec report -o flamerec.html
	scene periods flamerec
}

@test "chosen threads equal collapse --only-tid" {
	scene threads
}

@test "a click zooms, and breadcrumbs and Back undo it" {
	scene zoom
}

@test "the keyboard moves about the inverted graph" {
	scene keyboard
}

@test "the table of functions equals top, with callers and callees" {
	scene functions
}

@test "themes, a narrow window and a mangled address" {
	record_ledger
	scene looks ledger
}

@test "markup in a command and a thread's name stays text" {
	require_perf
	# shellcheck disable=SC2016 # For the inner shell.
	flamerec record -q -o hostile.frec -- bash -c \
		'printf "</script>\e[1m\"\xff" >/proc/self/comm; for ((i = 0; i < 50000; i++)); do :; done' \
		'</script><img src=x onerror=alert(1)>'
	flamerec report -o hostile.html hostile.frec
	scene hostile hostile
}

@test "a counter's lane adds up to the counters view, and follows the range" {
	require_perf
	require_tool jq
	build_workload counted
	flamerec record -q --count page-faults -I 100 -o faults.frec -- ./counted phases 2000
	flamerec report -o faults.html faults.frec
	EXPECTED=$(flamerec report --view counters --format json faults.frec | jq '.counters[0].value') \
		scene counters faults
}

@test "a page with nothing to show is not written" {
	use_recording jobs-base
	run flamerec report --off-cpu -o page.html
	assert_status 1
	assert_matches "$output" 'flamerec record'
	[[ ! -e page.html ]]
}
