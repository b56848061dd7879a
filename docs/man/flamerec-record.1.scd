flamerec-record(1) "flamerec" "flamerec manual"

# NAME

flamerec-record - record where a program's time goes, running and waiting

# SYNOPSIS

*flamerec record* [_option_...] *--* _command_ [_argument_...]

*flamerec record* [_option_...] *-p* _pids_ | *-t* _tids_ | *-G* _cgroup_ | *-a*

# DESCRIPTION

Samples the target while it runs, notes every time that it leaves a CPU and
comes back, and writes both to one file. Stacks are unwound during the
recording, so the program needs neither frame pointers nor debug info. The file
carries its own names, and holds no stack memory and no environment.

The recording ends when the target does, after *-d*, or on SIGINT, SIGTERM,
SIGHUP or SIGQUIT. Messages go to standard error.

Durations take the units *ns*, *us*, *ms*, *s*, *m*, *h* and *d*, and sizes
*K*, *M* and *G*.

# TARGETS

New threads and children are followed.

*--* _command_
	Run it. Beside another target it is not itself a target, and the recording
	lasts while it runs.

*-p*, *--pid* _pids_
	Running processes, separated by commas or spaces. Children that exist
	already are not included.

*-t*, *--tid* _tids_
	Running threads.

*-G*, *--cgroup* _cgroup_
	A cgroup of the v2 hierarchy and those below it, named from the
	hierarchy's root or by its directory. The recording ends when the last
	process has left.

*-a*, *--all-cpus*
	The whole machine.

*-C*, *--cpu* _cpus_
	Only what the target does on these CPUs, such as *0,2-5,8-15:2*. A stride
	steps from the start of its range. It never implies *-a*.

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
	given. The other events of a group are read with each sample of its first,
	or sampled on their own where the kernel cannot do that.

*--call-graph* *dwarf*[,_size_] | *fp* | *none*
	*dwarf*, the default, unwinds a copy of the top of the stack: _size_ bytes,
	up to 64K, which is the default where the rings allow. *fp* takes the
	kernel's walk of the frame pointers.
	*none* keeps only the sampled address.

*-g*
	Accepted for those used to *perf*(1). Stacks are on already.

*--no-sched*
	Record CPU samples only, and no waits.

*--wakers*[=*all*]
	Also record who ends each wait, when that is a thread of the target. *all*
	watches the whole machine, which adds timers, interrupts and other
	processes. Needs root.

*-o*, *--output* _file_
	The default is _flamerec.frec_. The file has mode 0600, and an existing one
	becomes _file_.old. A symbolic link is refused. With *-* the recording goes
	to standard output, and the command's output to standard error.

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
	Keep only the recent past, in memory: at least _time_, and about a tenth
	more. It is written to the output at the end, and to a new timestamped file
	at each SIGUSR2. Past 256M, less is kept.

*--rotate* _time_ | _size_
	Write a series of timestamped files, each ending after _time_ (*5m*; a bare
	number is seconds), just past _size_ (*10M*), or at SIGUSR2. Give it twice
	for both limits. Read together, they are one recording. It cannot be given
	with *--last*.

*--keep* _n_
	Remove all but the newest _n_ timestamped files that this run has made.
	It needs *--rotate* or *--last*.

With *-o* _app.frec_, a timestamped file is _app-20270131T094500.123Z.frec_, in
UTC. Its name ends in _.part_ until it is whole. Each file stands alone, with
its names and the waits that were open when it began.

# COUNTERS

*--count* _events_
	Count these for the target and its children; by CPU with *-a*, *-G* or
	*-C*. *default* is all that node_exporter's perf collector counts and this
	machine has. An event that is not supported or not permitted is recorded as
	such, and stops no other.

*--count-config* _file_
	Count the events of a cAdvisor perf events configuration.

*-I*, *--interval* _time_
	How often counters are read, besides at the end. The default is 1s; a bare
	number is milliseconds.

*--no-samples*
	Take no CPU samples, and no stacks unless *--call-graph* is given. With
	*--no-sched* too, only counters are left.

*--list-events*
	Show the events that the caller can count on this machine.

# EVENTS

A list is separated by commas, and braces make a group, which is on the PMU
together or not at all: *{cycles,instructions},page-faults*. An event is one of
perf's generic names (*cycles*, *LLC-load-misses*, *page-faults*), a tracepoint
(*sched:sched_switch*), a raw code (*r1a8*), a PMU with terms or a named event
(*cpu/event=0x3c,umask=1/*, *power/energy-pkg/*), or a libpfm4 name. Add *:u*
for user mode only, *:k* for the kernel only, or *:p* for precise samples.

An uncore event is summed over its boxes and counts the whole machine. On a
hybrid CPU an event is summed over the core types. Neither has been tried on
real hardware.

# THE COMMAND

It gets the recorder's descriptors, environment, limits and signal settings as
they were at the start. SIGINT and SIGQUIT finish the file and are passed on to
the command, unless the terminal has sent them to both. The recorder then waits
for the command, as it does after *-d* or a failed write. SIGTERM and SIGHUP
finish the file and leave the command running: unless that ends within half a
second, the recorder exits with 143 or 129.

# PERMISSIONS

Root, or *CAP_PERFMON* with a readable tracefs, gets everything. For others
*kernel.perf_event_paranoid* decides:

[[ *Value*
:[ *What can be recorded*
|  3 or more
:  nothing
|  2
:  one's own processes: user stacks, exact waits, and the stacks of long waits
|  1
:  also kernel stacks, and the stack of every wait
|  0 or less
:  also *-a* and *-G*

# EXIT STATUS

The command's, or 128+_N_ if signal _N_ ended it; 0 with no command. Otherwise:

*125*
	A wrong call, or the recording failed.

*126*
	The command cannot run.

*127*
	The command was not found.

# ENVIRONMENT

*SUDO_UID*, *SUDO_GID*
	Whom a new file belongs to, when the recorder runs as root.

# EXAMPLES

```
flamerec record -- ./server --load
flamerec record -p "$(pidof postgres)" -d 30s
sudo flamerec record --user "$USER" --wakers -- make -j8
sudo flamerec record -G system.slice/nginx.service -d 1m
flamerec record --count '{cycles,instructions},page-faults' -I 100ms -- ./job
flamerec record -p 1200 --rotate 5m --keep 12 -o /var/tmp/app.frec
ssh host sudo flamerec record -a -d 10s -o - >host.frec
```

# SEE ALSO

*flamerec*(1), *flamerec-report*(1), *flamerec-collapse*(1),
*perf_event_open*(2)
