flamerec-report(1) "flamerec" "flamerec manual"

# NAME

flamerec-report - show where the time went in a recording

# SYNOPSIS

*flamerec report* [_FLAG_...] [_FILE_...]

# DESCRIPTION

Reads recordings (default: _flamerec.frec_; *-* is standard input), merges them,
and writes one view as text or JSON, a flame graph, an offline page, an export
for another tool, or a new recording.

An input may also be _perf.data_, the text of *perf script*, a pprof profile,
folded stacks, or the summed stacks that bpftrace, bcc and DTrace print; see
_docs/imports.md_.

The result goes to standard output, or with *-o* _FILE_ to a file that appears
whole or not at all. Warnings go to standard error and into JSON and flame
graphs.

The flags that choose the weight (*--on-cpu*, *--off-cpu*, *--wall*, *--wakers*,
*--critical-path*, *--event*), filter the stacks, reshape them (*--focus*,
*--hide*, *--fold-recursion*) and name the frames are those of
*flamerec-collapse*(1). The one difference is that the C frames of Python's
interpreter are hidden, unless *--runtime-frames show* is given.
Where a weight or *--unit* has no effect, a warning says so. The views *threads*,
*processes* and *counters* and the formats *prometheus* and *frec* refuse
reshaping.

# VIEWS

*--view* _NAME_ picks one. _docs/reports.md_ describes every JSON key.

*summary*
	The default. One screen of running and waiting time, threads that were
	starved of CPU, how far to trust the figures, and what to run next.

*top*
	Functions by self and total weight. Recursion counts once. Functions that
	share a name have a row each. With *--wakers*, WOKE is the share of the waits
	that each function ended.

*callers*
	The callers and callees of a function, or of the five heaviest.

*annotate*
	The source of one function with the weight of each line, and inlined code
	under the line that called it. Without *--function* it takes the first that
	the summary lists. See _docs/annotate.md_.

*threads*
	Each thread's samples, life, running time and waiting time.

*sched*
	Each thread's time in each state, run-queue latency, waits by cause and by
	place, who waits for whom, and the worst waits with the chains behind them.
	With *flamerec record --fds*, it and the summary also sum waits by the file,
	socket or pipe that they were on.

*path*
	Why the run took this long: its critical path in order, with command lines
	if they were recorded, and how much of it is unexplained or guessed. It is
	the default with *--critical-path*. See _docs/critical-path.md_.

*processes*
	The tree of what ran, with wall time, CPU time and time on the critical
	path, and like commands summed. With *flamerec record --argv* it has command
	lines and later titles.

*stalls*
	When a thread stayed away from its idle wait for far longer than usual, and
	in what. *--time* chooses among whole stalls, and *--min-wait* sets their
	least length. See _docs/stalls.md_.

*counters*
	The totals and rates of *flamerec record --count*, ratios such as cycles per
	instruction and miss rates, and all of these by CPU and over time.

*events*
	What was sampled and what was lost, then every sample and change of state in
	order of time, with its stack, and any command lines.

*diff*
	With *--diff*, where it is the default: the functions that grew, shrank or
	went, by total and by self weight. See _docs/comparing.md_.

# OPTIONS

*--format* _NAME_
	*text* or *json* for a view; *svg* for a flame graph; *html* for one offline
	page with flame graphs, tables and a timeline; *frec* for a new recording.
	Without it the ending of *-o* decides (_.txt_, _.json_, _.svg_, _.html_,
	_.frec_), and otherwise it is text. An ending that it cannot write, such as
	_.png_, _.csv_ or _.folded_, is refused.

	*pprof* (_.pb.gz_) is for *go tool pprof* and profile stores, and *trace*
	(_.trace.json_) for Perfetto; see _docs/exports.md_.

	A new recording is merged and filtered, and gets mode 0600; see
	_docs/safety.md_.

*--redact*
	With *frec*, also remove host and user names, command arguments and
	directories. Function, file and thread names stay, and so do build ids:
	whoever has the debug files can name stripped code with *--debug-dir*.

*--embed-source*
	With *html* or *frec*, add the source around the lines that were sampled, and
	list the files on standard error. Without it, neither holds any source.

*--diff* _BASE_
	Compare with the recording _BASE_, as *text*, *json*, *svg* or *html*.

*--normalize*
	Scale _BASE_ to the same total, and so compare shares.

*--fail-above* _PERCENT_
	Write the result, and exit 3 if a function or the total grew by more than
	_PERCENT_ of its own weight, and by more than sampling noise.

*--function* _NAME_
	The function for *annotate*, or for *callers*, which it implies. If none has
	that whole name, it picks those whose names contain it. To pick one of
	several that share a name, write it as *top* shows it, such as *'over(int)'*
	or *'put [util.c]'*, or add its module: *'main in server'*.

*--asm*
	Add the instructions to *annotate*, which it implies. They are read from a
	file with the recorded build id, for x86-64 or arm64.

*--limit* _N_
	Show at most _N_ rows in each list; 0 shows all.

*-i*, *--input* _FILE_
	The same as naming _FILE_.

*-o*, *--output* _FILE_
	Write to _FILE_, which may not be an input.

*--strict*
	Fail on a cut or damaged input, or on a line or record that cannot be read,
	rather than give what survives.

*--no-limits*
	Read an input that is refused because it expands too far, or has too long a
	line, name or stack. Give it only for an input that you trust.

*-h*, *--help*
	Show the flags, with examples.

*-V*, *--version*
	Show the version.

# PROMETHEUS

*--format prometheus*, an *-o* that ends in _.prom_, or either flag below gives
counters by CPU, their scaling ratios, cycles per instruction, and histograms of
run-queue and uninterruptible waits. _docs/exports.md_ lists the metrics.

*--metric-prefix* _TEXT_
	What each name starts with; the default is *flamerec\_*. With *node_perf\_*
	the names are node_exporter's.

*--follow*
	Read one pipe or growing file until its recording ends, and replace *-o*
	after each interval of the counters. It takes no filters.

# FLAME GRAPH

These mean what they do to _flamegraph.pl_. With no other format named, any of
them implies *--format svg*. The *html* page takes only *--title*, *--subtitle*
and *--countname*.

*--title* _TEXT_, *--subtitle* _TEXT_
	The heading and the line under it. By default they give the weight, the
	command and the total.

*--width* _PIXELS_
	From 200; the default is 1200.

*--minwidth* _PIXELS_|_PERCENT_%
	Leave out narrower frames. The default is 0.1 pixels, raised to at most 1.6
	while the graph has over 8,000 frames or 80 levels.

*--countname* _TEXT_
	What to call the unit of weight.

*--reverse*
	Merge stacks from their innermost frames.

*--inverted*
	Draw from the top down, as an icicle graph.

*--colors* *kind*|*hot*|*io*
	By kind of frame, with a legend (the default); warm; or blue.

_docs/flame-graphs.md_ says how to use the results in a browser, and
_docs/safety.md_ what a page reveals.

# EXIT STATUS

*0*
	There is a result. A cut or damaged recording gives what survives, with a
	warning, unless *--strict* is given.

*1*
	An input cannot be read, the output cannot be written, or there is nothing
	to show. The message says why, and what to run instead.

*2*
	The command line is wrong.

*3*
	A regression that *--fail-above* does not allow.

# ENVIRONMENT

As for *flamerec-collapse*(1). The servers in *DEBUGINFOD_URLS* are also asked for
source files, by their paths, and for the code of *--asm*. Temporary files for
further passes over a long recording also go to *TMPDIR*, or else to _/tmp_.

# EXAMPLES

Draw the running time, then the waiting time of the threads that did something:

```
flamerec report -o flame.svg
flamerec report --off-cpu --no-idle -o waits.svg
```

Find who holds a lock:

```
flamerec record --wakers -- ./server
flamerec report --view sched
```

Find the slow lines of a function, with the source in another place:

```
flamerec report --view annotate --function parse --source-dir ~/src/app
```

Name the hottest function between the second and the fifth second:

```
flamerec report --view top --time 2s,5s --format json | jq '.functions[0].name'
```

# SEE ALSO

*flamerec*(1), *flamerec-record*(1), *flamerec-collapse*(1)
