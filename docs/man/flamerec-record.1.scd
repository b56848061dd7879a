flamerec-record(1) "flamerec" "flamerec manual"

# NAME

flamerec-record - record where a program's time goes, running and waiting

# SYNOPSIS

*flamerec record* [_option_...] *--* _command_ [_argument_...]

*flamerec record* [_option_...] *-p* _pids_ | *-t* _tids_ | *-G* _cgroup_ | *-a*

# DESCRIPTION

Samples the target while it runs, times each of its waits, and writes both to
one file. _docs/recording.md_ covers signals, lost records and limits, and
_docs/safety.md_ says what the file reveals.

The recording ends when the target does, after *-d*, or on SIGINT, SIGTERM,
SIGHUP or SIGQUIT. Messages go to standard error.

Durations take the units *ns*, *us*, *ms*, *s*, *m*, *h* and *d*, and sizes
*K*, *M* and *G*.

# TARGETS

New threads and children are followed. Give only one of *-p*, *-t*, *-G* and
*-a*, except that *-G* may have *-a* beside it, as in *perf*(1).

*--* _command_
	Run it. Beside another target it is not itself a target, and the recording
	lasts while it runs.

*--own-cgroup*
	Run the command in a v2 cgroup made for it, below the recorder's own, and
	record that cgroup. New threads and processes then cost the same however
	many CPUs there are, and those that live for less than the sampling period
	get samples too. The cgroup is removed afterwards, even if the recorder is
	killed; what still runs in it is moved back. Needs root, and cannot be given
	with *-p*, *-t*, *-G* or *-a*.

*-p*, *--pid* _pids_
	Running processes, separated by commas or spaces. Children that exist
	already are left out, with a warning.

*--tree*
	With *-p*: also every descendant that those processes already have, except
	the recorder itself. A warning names any that may not be recorded.

*-t*, *--tid* _tids_
	Running threads.

*-G*, *--cgroup* _cgroup_
	A cgroup of the v2 hierarchy and those below it, named from the
	hierarchy's root or by its directory. The recording ends when the last
	process has left.

*-a*, *--all-cpus*
	The whole machine.

*-C*, *--cpu* _cpus_
	Only what the target does on these CPUs, such as *0,2-5,8-15:2*, where
	*:2* takes every second CPU of the range. They must exist. It never implies
	*-a*.

*--user* _name_
	Run the command as this user, with that user's groups, *HOME*, *USER* and
	*LOGNAME*. Needs root.

# OPTIONS

*-d*, *--duration* _time_
	Stop this long after the delay; a bare number is seconds. A command that
	is still running is left to end by itself.

*-D*, *--delay* _time_
	Leave out this much at the start; a bare number is milliseconds.

*-F*, *--freq* _hz_
	Samples for each second of CPU time. The default is 999.

*-c*, *--period* _period_
	In place of *-F*: nanoseconds of CPU time, or events, between samples.

*-e*, *--event* _events_
	What to sample; see *EVENTS*. The default is *cpu-clock*. Each event has
	its own stacks. A tracepoint is sampled at every hit unless *-F* or *-c* is
	given. The other events of a group are read with each sample of its first.

*--call-graph* *dwarf*[,_size_] | *fp* | *none*
	*dwarf*, the default, unwinds a copy of the top of the stack: _size_ bytes,
	up to 64K, which is the default where the rings allow. *fp* takes the
	kernel's walk of the frame pointers.
	*none* keeps only the sampled address.

*-g*
	Accepted for those used to *perf*(1). Stacks are on already.

*--no-sched*
	Record CPU samples only, and no waits.

*--no-python*
	Record no Python frames, and show only the interpreter's C functions. The
	recorder then reads none of its heap, and wakes less often.

*--wakers*[=*all*]
	Also record who ends each wait, when that is a thread of the target. *all*
	watches the whole machine, which adds timers, interrupts and other
	processes. Needs root.

*--argv*
	Also record each process's command line, up to 16 KiB, and later changes of
	its title. Arguments may hold secrets; *flamerec report --redact* removes them.

*--fds*
	Also record what each wait was on: a file's path, a socket's two addresses,
	or a pipe and the recorded process that holds its other end. A wait is named
	only if its descriptor is proven not to have been replaced. Root traces the
	calls on descriptors, and so names short waits and those of busy threads too.
	*flamerec report --redact* removes all of it.

*-o*, *--output* _file_
	The default is _flamerec.frec_, with mode 0600. An existing file becomes
	_file_.old, though one that holds nothing never replaces an earlier
	_file_.old. If another recorder is still writing to _app.frec_, this one
	writes to _app.2.frec_ or the next free number, and says so. A symbolic link
	is refused; a FIFO or a character device is written in place. With *-* the
	recording goes to standard output, and the command's output to standard
	error.

*-m*, *--mmap-pages* _size_
	The size of each CPU's ring for stacks, rounded up to a power of two; a
	bare number is pages. The default is 16M, and less on a large machine or
	under a lock limit.

*-q*, *--quiet*
	No progress note and no summary. Warnings still appear.

*-h*, *--help*; *-V*, *--version*
	Show the usage, or the version.

# LONG RECORDINGS

*--last* _time_
	Keep only about the last _time_, in memory. It is written to the output at
	the end, and to a new timestamped file at each SIGUSR2.

*--rotate* _time_ | _size_
	Write a series of timestamped files, each ending after _time_ (*5m*; a bare
	number is seconds; at least 100 ms), after _size_ (*10M*), or at SIGUSR2.
	Give it twice to end a file at whichever limit comes first. It cannot be
	given with *--last*.

*--keep* _n_
	Remove all but the newest _n_ timestamped files that this run has made.
	It needs *--rotate* or *--last*.

With *-o* _app.frec_, a timestamped file is _app-20270131T094500.123Z.frec_.

# COUNTERS

*--count* _events_
	Count these events. *default* is all that node_exporter's perf collector
	counts and this machine has.

*--count-config* _file_
	Count the events of a cAdvisor perf events configuration. A group with an
	unknown event is left out, with a warning.

*-I*, *--interval* _time_
	How often counters are read, besides at the end. The default is 1s; a bare
	number is milliseconds.

*--no-samples*
	Take no CPU samples, and no stacks unless *--call-graph* is given. With
	*--no-sched* too, only counters are left.

*--list-events*
	Show the events that the caller can count on this machine.

# EVENTS

Events are named as in *perf*(1). A list is separated by commas, and braces
make a group: *{cycles,instructions:u},sched:sched_switch*. _docs/counters.md_
gives the full syntax.

# PERMISSIONS

Root can record everything. An ordinary user needs *kernel.perf_event_paranoid*
of 2 or less, and the recorder says what that leaves out. _docs/recording.md_
has the table.

# EXIT STATUS

The command's, or 128+_N_ if signal _N_ ended it; 0 with no command. Otherwise:

*125*
	The command line is wrong, or the recording failed.

*126*
	The command cannot run.

*127*
	The command was not found.

*129*, *143*
	SIGHUP or SIGTERM ended the recording, and the command was left running.

# ENVIRONMENT

*SUDO_UID*, *SUDO_GID*
	Whom a new file belongs to, when the recorder runs as root.

# EXAMPLES

```
flamerec record -- ./server --load
flamerec record -p "$(pgrep -o postgres)" --tree -d 30s
sudo flamerec record --user "$USER" --wakers -- make -j8
sudo flamerec record --user "$USER" --own-cgroup -- make check
sudo flamerec record -G system.slice/nginx.service -d 1m
flamerec record --count '{cycles,instructions},page-faults' -I 100ms -- ./job
flamerec record -p 1200 --rotate 5m --keep 12 -o /var/tmp/app.frec
ssh host sudo flamerec record -a -d 10s -o - >host.frec
```

# SEE ALSO

*flamerec*(1), *flamerec-report*(1), *flamerec-collapse*(1),
*perf_event_open*(2)
