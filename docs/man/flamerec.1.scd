flamerec(1) "flamerec" "flamerec manual"

# NAME

flamerec - show where a program's time went, running and waiting

# SYNOPSIS

*flamerec* *record*|*report*|*collapse* [_ARG_...]

*flamerec* *help* [_COMMAND_]

*flamerec* *--version*

# DESCRIPTION

flamerec is a sampling and scheduling profiler for Linux. It unwinds stacks
while it records, so it needs neither frame pointers nor debug information, and
writes one small file that carries its own names and opens on any machine. The
file holds none of the program's memory or environment.

*flamerec* _COMMAND_ replaces itself with *flamerec-*_COMMAND_, taken from the
directory that holds *flamerec* once symbolic links are resolved. The arguments,
environment and descriptors pass through unchanged. Each of the three programs
also works alone.

The rest of the manual is in the _docs_ folder of the sources, and the Debian
package installs it in _/usr/share/doc/flamerec_. Start with _tutorial.md_.

# COMMANDS

*record*
	Profile a command, running processes or the whole machine into
	_flamerec.frec_. See *flamerec-record*(1).

*report*
	Show recordings as text, JSON or a flame graph. See *flamerec-report*(1).

*collapse*
	Print recordings as folded stacks, for other tools. See
	*flamerec-collapse*(1).

*help* [_COMMAND_]
	List the commands, or the options of one.

# OPTIONS

*-h*, *--help*
	List the commands.

*-V*, *--version*
	Print the version.

For shell completion, *flamerec* _COMMAND_ *--complete* prints a line for each
option of that command, with its choices.

# EXIT STATUS

That of the command. Otherwise 0 after help or the version, 1 if they cannot be
written, 2 for a missing or unknown command, 126 if the command's program cannot
be run, and 127 if it is not there.

# EXAMPLES

Record a program, and see where its time went:

```
flamerec record -- ./server --load
flamerec report
```

Draw its running and waiting time together:

```
flamerec report --wall -o flame.svg
```

List the stacks that waited, in microseconds:

```
flamerec collapse --off-cpu
```

# SEE ALSO

*flamerec-record*(1), *flamerec-report*(1), *flamerec-collapse*(1), *perf*(1),
*perf_event_open*(2)
