/*
 * The event stream: the one language that the recorder, the file format, the importers and the
 * readers share. A producer pushes events into a sink. Whatever an event points to is borrowed for
 * that call, and a producer may give NULL for an empty string; the .frec reader always gives "".
 *
 * A stream is one or more segments, then EVENT_END if it finished cleanly. A segment stands alone:
 * it opens with EVENT_SEGMENT, and restates the info, the sources, the notes, and each live thread
 * with its open wait. Modules, frames and stacks are numbered from 1 in order of definition, anew
 * in each segment, and are defined before they are used; 0 means none. Names (EVENT_SYMBOL and
 * EVENT_LINES) may follow the frames that they name, even in a later segment: they belong to the
 * module's identity, not to its number.
 *
 * Times are nanoseconds of CLOCK_MONOTONIC. Timed events come in order of time as far as the
 * producer can arrange it; a consumer must survive a step backwards.
 *
 * Each type of event has a row in event/record_table.h, which says how a file stores it. The values
 * of enum event_type are not stored, but those of the other enums are: never renumber them, and
 * read "Later versions" in docs/format.md before adding one.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"
#include "event/record_table.h"

#define EVENT_NO_CPU UINT32_MAX

enum {
	EVENT_BUILD_ID_MAX = 64,  /* bytes */
	EVENT_VALUES_MAX = 64,	  /* group values in a sample */
	EVENT_LINES_MAX = 256,	  /* inline levels at one address */
	EVENT_SOURCES_MAX = 4096, /* in a recording */
	EVENT_DEPTH_MAX = 16384,  /* frames in a stack */
	EVENT_ARGV_MAX = 16384,	  /* bytes of a command line that the recorder reads */
};

enum event_type {
	/* Definitions. They have no time, thread or CPU. */
	EVENT_INFO,
	EVENT_SOURCE,
	EVENT_NOTE,
	EVENT_MODULE,
	EVENT_FRAME,
	EVENT_STACK,
	EVENT_SYMBOL,
	EVENT_LINES,
	EVENT_LINE_TEXT,
	EVENT_TALLY,
	/* Timed events. */
	EVENT_SEGMENT,
	EVENT_TASK,
	EVENT_EXIT, /* the thread is gone, and its tid free for another */
	EVENT_SAMPLE,
	EVENT_SWITCH_OUT, /* the thread left `cpu`; uses `wait` */
	EVENT_SWITCH_IN,  /* the thread got `cpu` */
	EVENT_WAIT_STACK, /* a snapshot of the wait that is open at `time`; uses `wait` */
	EVENT_WAIT_FD,	  /* what the wait that is open at `time` is on */
	EVENT_WAKE,	  /* `tid` was woken */
	EVENT_TASK_TIMES,
	EVENT_ARGV, /* the command line of the process of `tid` */
	EVENT_COUNTER,
	EVENT_LOSS,
	EVENT_MARK, /* the recording has reached `time`; a cut file ends at its last mark */
	EVENT_END,  /* a clean finish at `time` */
	EVENT_TYPE_COUNT,
};

/* A fact about the machine or the settings. The keys are in event/info.h. A later value wins. */
struct event_info {
	const char *key;
	const char *value;
};

enum source_use {
	SOURCE_SAMPLED, /* gives EVENT_SAMPLE */
	SOURCE_MEMBER,	/* read with each sample of `leader`, into `values`, in order of id */
	SOURCE_COUNTED, /* gives EVENT_COUNTER; sources with one `leader` were read as a group */
	SOURCE_USE_COUNT,
};

/* What a period or a counter's value counts. */
enum source_unit {
	UNIT_EVENTS,
	UNIT_NANOSECONDS,
	UNIT_UNKNOWN, /* imported weights; there is no period */
	UNIT_COUNT,
};

enum source_status {
	SOURCE_WORKING,
	SOURCE_NOT_SUPPORTED,
	SOURCE_NOT_PERMITTED,
	SOURCE_STATUS_COUNT,
};

enum source_flag {
	SOURCE_NO_KERNEL = 1 << 0, /* nothing was sampled or counted in the kernel */
	SOURCE_NO_USER = 1 << 1,
	SOURCE_UNTIMED = 1 << 2,  /* its samples have weights and no times */
	SOURCE_BASELINE = 1 << 3, /* the "before" column of an imported comparison */
	SOURCE_UNCORE = 1 << 4, /* counts for a part of the machine, not for a CPU or the target */
	/* Imported from text. The first such source is the default, and is weighed by period, as
	 * stackcollapse-perf.pl does. */
	SOURCE_FROM_TEXT = 1 << 5,
	SOURCE_NEVER_ON_CPU = 1 << 6, /* its samples do not stand for running time */
	SOURCE_WHOLE_STACKS = 1 << 7, /* folded lines: no thread's name goes before its stacks */
	/* Imported: each sample's period is time that was spent waiting in this state. */
	SOURCE_WAITS_RUNNABLE = 1 << 8,
	SOURCE_WAITS_SLEEPING = 1 << 9,
	SOURCE_WAITS_UNINTERRUPTIBLE = 1 << 10,
	SOURCE_WAITS_STOPPED = 1 << 11,
	SOURCE_WAITS_BLOCKED = 1 << 12,
};

/* Something that is sampled or counted. Ids run from 0, the same in each segment. */
struct event_source {
	uint32_t id;
	const char *name; /* as perf spells it: "cpu-clock", "cycles:u" */
	enum source_use use;
	enum source_unit unit;
	enum source_status status;
	uint32_t flags;
	uint32_t leader;    /* the first source of its group, or its own id */
	uint64_t frequency; /* asked for, in Hz; 0 if a period was asked for */
	uint64_t period;    /* the usual period, or 0 if it varies */
	uint32_t decimals;  /* imported fractions: a sample's count is in units of 10^-decimals */
	const char *scale;  /* from sysfs, as text: a value times `scale` is in `label`s */
	const char *label;
};

/* A sentence that every result should show, about what was given up or guessed. Shown once. */
struct event_note {
	const char *text;
	/*
	 * If not 0, the text from this offset on quotes the input, which may hold anything, and so
	 * redaction removes it. The text before the offset reads as a whole without it.
	 */
	uint32_t quote_offset;
};

enum module_kind {
	MODULE_UNKNOWN, /* addresses in no known mapping */
	MODULE_PROGRAM,
	MODULE_LIBRARY,
	MODULE_VDSO,
	MODULE_KERNEL, /* "[kernel]", or a loadable module such as "[ext4]" */
	MODULE_JIT,    /* executable memory with no ELF file: one module for each process image */
};

enum module_flag {
	/* The file could not be read, so addresses are file offsets. */
	MODULE_FILE_OFFSETS = 1 << 0,
	/* Imported: names are spelt as their own tool gave them, and are not demangled again. */
	MODULE_NAMES_FINAL = 1 << 1,
	/* It is in a copy, which embeds all that its maker found in debug info. */
	MODULE_PACKED = 1 << 2,
	/*
	 * A MODULE_JIT that stands for Python's functions, at made-up addresses. Each function has
	 * a symbol, and lines at its start alone, which give its file and where it is defined. A
	 * frame at the start has no known line, and one at `start + 1 + n` is n lines below the
	 * definition.
	 */
	MODULE_PYTHON = 1 << 3,
};

enum {
	/* A copy keeps this many low bits of `instance`, and numbers its modules in the rest. */
	MODULE_COPIED_BITS = 40
};

/*
 * Code that frames point into. Its identity is all of its fields but `id`. Addresses are the ELF
 * file's own (link-time) ones; for the kernel, offsets from the start of its text or the module's;
 * for JIT code, addresses in the process.
 */
struct event_module {
	uint32_t id;
	enum module_kind kind;
	uint32_t flags;
	const char *path;
	const uint8_t *build_id;
	uint32_t build_id_size;
	uint32_t pid;	   /* JIT only */
	uint64_t instance; /* tells apart process images with one pid, or files with no build id */
};

/* Frames that stand for no code. They have module 0, and the marker as their address. */
enum frame_marker {
	MARKER_TRUNCATED, /* at the root: the unwinder stopped before the thread's entry */
	MARKER_KERNEL,	  /* in the kernel, at addresses that are hidden from us */
	MARKER_FILTERED,  /* a whole stack: stands for one that a filter left out of a copy */
	MARKER_GAP,	  /* frames are missing between an outer part and an inner part */
	MARKER_COUNT,
};

/*
 * `address` lies inside the instruction: for a caller it is the return address less one.
 * An imported frame may have a `name`, and then its address may be 0.
 */
struct event_frame {
	uint32_t id;
	uint32_t module;
	uint64_t address;
	const char *name;
};

/* `frame`, called from the stack `parent`. Kernel frames follow the user frames. */
struct event_stack {
	uint32_t id;
	uint32_t parent;
	uint32_t frame;
};

/*
 * A function: its raw symbol, or no name when only its extent is known. JIT code is valid from
 * `born` (0: the beginning) until `died` (0: until a later-born symbol covers the address).
 */
struct event_symbol {
	uint32_t module;
	uint64_t start;
	uint64_t size;
	const char *name;
	uint64_t born;
	uint64_t died;
};

struct event_line {
	const char *function; /* raw; empty in the last level means the symbol's name */
	const char *file;
	uint32_t line;
	/* Where the function is defined. If that is unknown, the line is 0 and the file NULL. */
	uint32_t decl_line;
	const char *decl_file;
};

/* Debug info for one address, innermost level first. All but the last level are inlined. */
struct event_lines {
	uint32_t module;
	uint64_t address;
	uint32_t count;
	const struct event_line *levels;
};

/* Whether a source file is the one that was compiled or run. */
enum text_check {
	TEXT_UNCHECKED, /* there is nothing to compare it with */
	TEXT_VERIFIED,	/* by its MD5, or because it was fetched by build id */
	TEXT_OLDER,	/* it was last written before the build */
	TEXT_NEWER,
	TEXT_DIFFERENT, /* it has another MD5, or too few lines */
	TEXT_CHECK_COUNT,
};

/* A line of source code. Only a copy that was made with --embed-source has these. */
struct event_line_text {
	uint32_t module;
	const char *file; /* as the module's EVENT_LINES spell it */
	uint32_t line;
	const char *text;
	enum text_check check; /* of its file, when the copy was made */
};

/* Adds `amount` to a named count of outcomes or guesses. The names are in event/info.h. */
struct event_tally {
	const char *name;
	uint64_t amount;
};

/* `time` is the segment's start. Segments of one recording are numbered from 0. */
struct event_segment {
	uint64_t recording; /* random, and shared by the files of one rotation */
	uint64_t sequence;
};

enum task_state {
	TASK_UNKNOWN,
	TASK_RUNNING,
	TASK_RUNNABLE,
	TASK_SLEEPING,
	TASK_UNINTERRUPTIBLE,
	TASK_STOPPED,
	TASK_BLOCKED, /* a wait whose kind was not captured */
	TASK_STATE_COUNT,
};

/* The flags of a source whose samples are waits in `state`; 0 if that is no state of waiting. */
static inline uint32_t source_flags_of_waits(enum task_state state)
{
	if (state < TASK_RUNNABLE)
		return 0;
	return SOURCE_NEVER_ON_CPU | (uint32_t)SOURCE_WAITS_RUNNABLE << (state - TASK_RUNNABLE);
}

/* The state that such flags give, or TASK_UNKNOWN. */
static inline enum task_state source_state_of_waits(uint32_t flags)
{
	for (enum task_state state = TASK_RUNNABLE; state <= TASK_BLOCKED; state++)
		if (flags & source_flags_of_waits(state) & ~SOURCE_NEVER_ON_CPU)
			return state;
	return TASK_UNKNOWN;
}

/* How a wait's stack was taken, or why it has none. */
enum wait_origin {
	WAIT_AT_SWITCH,	 /* taken at every switch; if missing, it was lost or not permitted */
	WAIT_SUBSAMPLED, /* a random subset of switches got stacks, which stand for the rest */
	WAIT_SNAPSHOT,	 /* read from the blocked thread */
	WAIT_GUESSED,	 /* a snapshot for which a register had to be guessed */
	WAIT_ORIGIN_COUNT,
};

struct event_wait {
	enum task_state state;
	enum wait_origin origin;
	uint32_t stack;
};

/* What a wait was on. A reader takes a kind that it does not know for FD_OTHER. */
enum fd_kind {
	FD_NONE,     /* no descriptor, as in a futex or a sleep */
	FD_UNSEEN,   /* the call is not known, so it may or may not have been on one */
	FD_UNPROVEN, /* a descriptor that was not seen in time, or may have been replaced */
	FD_OTHER,    /* such as an eventfd, or a socket of another family */
	FD_FILE,
	FD_DEVICE,
	FD_FIFO,
	FD_PIPE,
	FD_TCP,
	FD_UDP,
	FD_UNIX,
	FD_SEVERAL, /* any of a set, as in poll(); the name lists the first few */
	FD_KIND_COUNT,
};

static inline bool fd_kind_is_named(enum fd_kind kind)
{
	return kind >= FD_OTHER;
}

/* A wait that has none of these is FD_NONE, and a later one replaces an earlier. */
struct event_wait_fd {
	enum fd_kind kind;
	/* A recorded process that holds the other end of a pipe, FIFO or Unix socket; or 0. */
	uint32_t peer_pid;
	uint32_t other_peers; /* how many more do */
	const char *call;     /* the system call: "read", "fsync" */
	const char *name;     /* a path, "pipe:[1234]", "127.0.0.1:4100 -> 127.0.0.1:80" */
};

enum task_reason {
	/* It was there when the recording or the segment began, or was first seen now. */
	TASK_PRESENT,
	TASK_FORKED, /* it is new, and runnable until its first switch-in */
	TASK_RENAMED,
	TASK_EXECUTED,
	TASK_OUTSIDE, /* only a name, for a waker that is not a target */
	TASK_REASON_COUNT,
};

/* Says what the thread `tid` is from `time` on. It comes before the thread's other events. */
struct event_task {
	enum task_reason reason;
	uint32_t pid;
	uint32_t parent_tid; /* TASK_FORKED only */
	const char *comm;
	struct event_wait now; /* TASK_PRESENT only: its state, and an open wait's stack */
};

/*
 * A process's command line, as it was read at `time`; `tid` is any of its live threads. The first
 * after TASK_EXECUTED is what that program was started with, unless it had changed its title by
 * then. A later one is a new title, or the same text again at the start of a segment. It holds
 * until the process's next TASK_EXECUTED or its end, and a forked child does not inherit it.
 */
struct event_argv {
	uint32_t pid;
	/* Its words, quoted for a shell. A lone word, which is what a title is, has no quotes. */
	const char *text;
	bool truncated; /* it was longer than EVENT_ARGV_MAX */
};

struct event_sample {
	uint32_t source;
	uint32_t stack;
	uint64_t count; /* 1, except for imported weights */
	uint64_t period;
	uint32_t value_count;
	const uint64_t *values; /* how far each SOURCE_MEMBER moved since the previous sample */
};

enum waker_kind {
	WAKER_TASK,
	WAKER_INTERRUPT, /* `tid` is 0, and `stack` has kernel frames only */
	WAKER_KIND_COUNT,
};

struct event_wake {
	enum waker_kind kind;
	uint32_t tid; /* the waker; 0 if it cannot be named */
	uint32_t stack;
	bool subsampled; /* only a fair subset of wake-ups got stacks, which stand for the rest */
};

/* The kernel's own accounting (schedstat) for `tid`, over the span from `since` to `time`. */
struct event_task_times {
	uint64_t since;
	uint64_t running;
	uint64_t queued;
};

/* How far a counter moved, unscaled, from `since` to `time`, on `cpu` or on all (EVENT_NO_CPU). */
struct event_counter {
	uint32_t source;
	uint64_t since;
	uint64_t value;
	uint64_t enabled; /* nanoseconds */
	uint64_t running; /* nanoseconds; less than `enabled` when multiplexed, 0 if it never ran */
};

enum loss_kind {
	LOSS_STACKS,	/* a ring of samples, or of the stacks of waits and wakers, overflowed */
	LOSS_TIMING,	/* a ring of switches, mappings, forks and exits overflowed */
	LOSS_THROTTLED, /* the kernel paused sampling */
	LOSS_OUTPUT,	/* the output stalled, and everything in the span was dropped */
	LOSS_DAMAGE,	/* from the reader: the span's part of the file cannot be read */
	LOSS_KIND_COUNT,
};

/* Records are missing between `since` and `until`, on `cpu` or any. Sent as early as is known. */
struct event_loss {
	enum loss_kind kind;
	uint64_t since;
	uint64_t until;
	uint64_t count;	  /* of records; for LOSS_DAMAGE, of bytes */
	bool lower_bound; /* there may be more than `count` */
};

struct event {
	enum event_type type;
	uint32_t tid;
	uint32_t cpu;
	uint64_t time;
	union {
		struct event_info info;
		struct event_source source;
		struct event_note note;
		struct event_module module;
		struct event_frame frame;
		struct event_stack stack;
		struct event_symbol symbol;
		struct event_lines lines;
		struct event_line_text line_text;
		struct event_tally tally;
		struct event_segment segment;
		struct event_task task;
		struct event_argv argv;
		struct event_sample sample;
		struct event_wait wait;
		struct event_wait_fd wait_fd;
		struct event_wake wake;
		struct event_task_times task_times;
		struct event_counter counter;
		struct event_loss loss;
	};
};

/* A stack chain: `count` new stacks with ids from `first` up, each the parent of the next. */
struct event_chain {
	uint32_t first;
	uint32_t parent;
	uint32_t count;
	const uint32_t *frames;
};

/* Both functions return 0 or a negative errno. On an error the producer stops and returns it. */
struct event_sink {
	int (*take)(void *context, const struct event *event, struct error *error);
	void *context;
	/* May be NULL. Nine events in ten are stacks, so taking a chain at once is faster. */
	int (*take_chain)(void *context, const struct event_chain *chain, struct error *error);
};

static inline int event_send(const struct event_sink *sink, const struct event *event,
			     struct error *error)
{
	return sink->take(sink->context, event, error);
}

/* A sink that has no `take_chain` gets the chain as one EVENT_STACK after another. */
int event_send_chain(const struct event_sink *sink, const struct event_chain *chain,
		     struct error *error);

static inline bool event_is_timed(enum event_type type)
{
	return record_types[type].timed;
}

/* Lower-case names for messages and JSON: "switch-out", "uninterruptible", "timing". */
const char *event_type_name(enum event_type type);
const char *task_state_name(enum task_state state);
const char *fd_kind_name(enum fd_kind kind);
const char *loss_kind_name(enum loss_kind kind);
