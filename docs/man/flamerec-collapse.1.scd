flamerec-collapse(1) "flamerec" "flamerec manual"

# NAME

flamerec-collapse - fold recordings into one line for each stack

# SYNOPSIS

*flamerec collapse* [_OPTION_]... [_FILE_]...

# DESCRIPTION

Merges the recordings (default _flamerec.frec_; *-* is standard input), and
prints a line for each distinct stack, as flame graph tools read them:

	comm;outermost;...;innermost WEIGHT

Weights are whole numbers. Lines are in byte order of their stacks, and the
same from run to run. In a name, *;* becomes *:* and a control character
becomes *\_*. Warnings go to standard error.

An input may also be _perf.data_, the text of *perf script*, a pprof profile,
folded stacks, or the summed stacks that bpftrace, bcc and DTrace print; see
_docs/imports.md_.

A frame in brackets, such as *[sleeping]* or *[truncated]*, is a marker rather
than a function. _docs/weights.md_ explains each marker and each weight.

# WEIGHTS

*--on-cpu*
	Running, in samples. This is the default. Where the samples' periods vary,
	their number is shared out among the stacks by period.

*--off-cpu*
	Every kind of wait, in microseconds.

*--wall*
	Running and waiting, in microseconds.

*--wakers*
	Waits, each followed by *--* and the stack that ended it, innermost
	first. It needs a recording made with *--wakers*. Where the exit of a child
	or a thread ended a wait, that stack is *[exit]*, or *[exit?]* for a guess.

*--critical-path*[=_TID_]
	The running and waiting that decided when the run ended, in microseconds.
	It is on one thread at a time, so it adds up to the length of the run. With
	_TID_ it ends at that thread, where the thread or *--time* ends. The other
	filters choose among its parts, and do not change its course. See
	_docs/critical-path.md_.

*--event* _NAME_, *--event-filter* _NAME_
	Another sampled event, by its count. *cycles* also matches *cycles:u*.

*--unit* _UNIT_
	*samples*, *events*, *ns*, *us* or *ms*. *samples* gives each stack its
	plain count, whatever the periods were.

# FILTERS

Lists have commas between their items. A time takes a unit, as in *500ms*; a
bare number is seconds.

*--only-pid* _PIDS_, *--only-tid* _TIDS_, *--comm* _NAMES_
	These processes, threads or thread names. A name may be a glob, such as
	*'worker-\*'*, and one with brackets also matches itself. A long name matches
	by its first 15 bytes, which are all that the kernel keeps.

*-C*, *--cpu* _CPUS_
	What ran on, queued for, or went to sleep on these CPUs, as in *0,2-5*.

*--time* _FROM_,_TO_
	This span, counted from the start of each recording. Either end may be
	empty. Waits are clipped to it.

*--state* _STATES_
	*running*, *runnable*, *sleeping*, *uninterruptible*, *stopped*,
	*blocked* or *unknown*. With no weight given, it chooses *--off-cpu*, or
	*--wall* if the states need that.

*--min-wait* _TIME_
	Waits at least this long before clipping. A sleep and the queueing after it
	are two waits. With no weight given, it chooses *--off-cpu*.

*--grep* _REGEX_, *--exclude* _REGEX_
	Stacks with, or without, a function whose name matches the POSIX extended
	regular expression. With *--wakers*, the waker's functions count too. Both
	may be repeated.

*--no-idle*
	Leave out threads that did next to no work. Those that queued for a lock
	stay.

# RESHAPING

These apply after the filters, in the order below, and change no weight that
remains. A _REGEX_ is as for *--grep*, but never matches a marker. It also
matches the function that a table shows by just that text, such as *'over(int)'*
or *'main in server'*. If a flag is repeated, any of its patterns may match. One
that matches no function gets a warning.

*--runtime-frames* _HOW_
	*show* or *hide* the interpreter's own C frames, in stacks that have Python
	functions. Hidden, their self weight goes to the Python function. The frames
	of extensions, system calls and the kernel stay, and a wait for the GIL shows
	as *[gil]*. The default is *show* here, and *hide* in *flamerec-report*(1).

*--focus* _REGEX_
	Keep the stacks that have a matching function, from the outermost match
	inwards. With *--wakers*, a match in either stack keeps the wait, and each
	stack that has one is cut at it.

*--hide* _REGEX_
	Drop matching functions, inlined or not. Their self weight goes to the
	caller. A stack that loses every frame becomes *[hidden]*.

*--fold-recursion*
	Show a function that calls itself directly once.

# NAMES

*--no-inline*
	No frames for inlined functions.

*--lines*
	Add the source file and line: *parse (parser.c:120)*. A Python function always
	has its file: *Shop.total (shop.py)*. Patterns match it with or without that.

*--no-demangle*
	Names as the symbol table spells them.

*--symfs* _DIR_
	Look for the recorded programs under _DIR_.

*--debug-dir* _DIR_
	Also look for debug files and unstripped programs in _DIR_. It may be
	repeated.

*--source-dir* _DIR_
	Also look for source files in _DIR_. It may be repeated. Only the view
	*annotate* and *--embed-source* of *flamerec-report*(1) read source.

*--pid*, *--tid*
	Start each line with _comm_-_PID_, or _comm_-_PID_/_TID_.

*--kernel*, *--jit*, *--all*
	Add *\_[k]* to kernel functions, *\_[j]* to JIT functions, or both.

*--addrs*
	Show code that has no name by its own address, as *[libfoo.so <1a2b7>]*,
	rather than by its function's start, as *libfoo.so+0x1a2b0*.

# COMPARING

*--diff* _BASE_
	Compare with the recording _BASE_, by name. Each line has two weights,
	before and then after, as _flamegraph.pl_ reads them.

*--normalize*
	Scale _BASE_ to the same total, and so compare shares.

*--fail-above* _PERCENT_
	Write the result, and exit 3 if a function or the total grew by more than
	_PERCENT_ of its own weight, and by more than sampling noise.

# OTHER OPTIONS

*-i*, *--input* _FILE_
	The same as naming _FILE_.

*-o*, *--output* _FILE_
	Write to _FILE_, which appears whole or not at all, and may not be an
	input.

*--strict*
	Fail on a cut or damaged input, or on a line or record that cannot be read,
	rather than give what survives.

*--no-limits*
	Read an input that is refused because it expands too far, or has too long a
	line, name or stack. Give it only for an input that you trust.

*-h*, *--help*, *-V*, *--version*
	Show the help or the version.

# EXIT STATUS

*0*
	There is a result.

*1*
	An input cannot be read, the output cannot be written, or there is
	nothing to show. The message says why, and what to run instead.

*2*
	The command line is wrong.

*3*
	There is a regression that *--fail-above* does not allow.

# ENVIRONMENT

*DEBUGINFOD_URLS*
	Servers to ask for debug info that is not on this machine. They are told
	the build ids.

*PERF_BUILDID_DIR*
	perf's cache of programs, for a _perf.data_. The default is _~/.debug_.

*TMPDIR*
	Where a piped or compressed _perf.data_ file is copied before it is read.
	The default is _/tmp_.

# EXAMPLES

```
flamerec collapse | flamegraph.pl > cpu.svg
flamerec collapse --off-cpu --min-wait 10ms -o waits.folded
flamerec collapse --wall --no-idle --time 2s,5s server.frec
flamerec collapse --wakers --grep pthread_mutex_lock
flamerec collapse --focus '^parse$' --hide '^std::' --fold-recursion
perf script | flamerec collapse -
```

# SEE ALSO

*flamerec*(1), *flamerec-record*(1), *flamerec-report*(1)
