/* The keys of EVENT_INFO and the names of EVENT_TALLY. Readers show unknown ones as they are. */
#pragma once

#define INFO_PRODUCER "producer" /* "flamerec 0.1.0", "perf.data", "perf script", "folded" */
#define INFO_ARCH "arch"	 /* "x86_64" or "aarch64" */
#define INFO_KERNEL "kernel"	 /* the release */
#define INFO_CPU_MODEL "cpu_model"
#define INFO_CPUS "cpus" /* the online ones, as a list: "0-3" */
#define INFO_HOST "host"
#define INFO_USER "user"
#define INFO_PROGRAM "program" /* the command's first word */
#define INFO_COMMAND "command" /* the whole command, quoted for a shell */
#define INFO_TARGET "target"   /* "command", "process", "thread", "cgroup" or "system" */
#define INFO_CGROUP "cgroup"
#define INFO_OWN_CGROUP "own_cgroup"	 /* for a command: "yes" with --own-cgroup, or else "no" */
#define INFO_CPU_FILTER "cpu_filter"	 /* the list given to -C; other CPUs were not watched */
#define INFO_CLOCK_ANCHOR "clock_anchor" /* "MONOTONIC REALTIME": one instant, in nanoseconds */
#define INFO_CALL_GRAPH "call_graph"	 /* "dwarf,SIZE", "fp" or "none" */
#define INFO_SCHED "sched"		 /* "stacks" at switches, "switches" alone, or "off" */
#define INFO_WAKERS "wakers"		 /* "off", "target" or "all" */
#define INFO_ARGV "argv"		 /* "on" with --argv; absent otherwise */
#define INFO_FDS "fds"			 /* with --fds, one of the two below; absent otherwise */
#define INFO_PYTHON "python"		 /* "on", or "off" with --no-python */
#define INFO_EXIT_STATUS "exit_status"	 /* the command's, once it has one */
#define INFO_REDACTED "redacted"	 /* "yes" */

#define INFO_FDS_TRACED "traced"   /* calls on descriptors were traced */
#define INFO_FDS_BLOCKED "blocked" /* only blocked threads were looked at */

/* Followed by a stop reason: how the unwinding of each user stack ended. */
#define TALLY_UNWIND_PREFIX "unwind."
#define TALLY_COMPLETE TALLY_UNWIND_PREFIX "complete"
#define TALLY_OTHER_STACK TALLY_UNWIND_PREFIX "other_stack"
/* Followed by its kind: how often something was guessed rather than measured. */
#define TALLY_GUESS_PREFIX "guess."
/* Stacks whose outermost frame is in a Go program. */
#define TALLY_GO "runtime.go"
/* Stacks that end in a JVM's compiled code, because it runs without -XX:+PreserveFramePointer. */
#define TALLY_JVM_WITHOUT_FLAG "runtime.jvm_without_frame_pointers"
/* Stacks that end there because the JVM's memory, and so that flag, could not be read. */
#define TALLY_JVM_UNREADABLE "runtime.jvm_unreadable"
/* Stacks in Python's evaluator, by how well their Python callers are known (docs/python.md). */
#define TALLY_PYTHON_PREFIX "python."
#define TALLY_PYTHON_READ "python.read"
#define TALLY_PYTHON_ESTIMATED "python.estimated"
#define TALLY_PYTHON_GAP "python.gap"
#define TALLY_PYTHON_UNREAD "python.unread"
/* Of the lost stacks, those that the kernel dropped although their ring had room. */
#define TALLY_DECLINED "loss.declined"
