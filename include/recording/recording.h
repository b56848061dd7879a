/*
 * One or more inputs, opened as a single recording that can be asked many questions.
 *
 * A recording holds what is true whatever the question: the definitions (sources, modules, stacks
 * and names), the threads, and the symbolizer. It does not unpack the timed events. They go by in
 * a replay (recording/replay.h), and whoever asked for the replay keeps what it needs of them.
 *
 * The inputs are read during the first replay, so the fields below are complete only once that is
 * over. A recording that was opened as `replayable` then gives the same events any number of times.
 * Either way its timed events are not held in memory: see lib/recording/passes.h.
 *
 * Each segment of each input numbers its definitions anew; a recording has one numbering for all.
 * Threads and sources are indexes from 0. Modules, frames and stacks are numbered from 1, with 0
 * for none. Strings are never NULL, and are interned, so that equal ones have equal pointers. Only
 * the names of threads are safe to print: pass the others through base/text.h.
 */
#pragma once

#include "event/line_texts.h"
#include "event/stack_table.h"
#include "format/reader.h"
#include "recording/fds.h"
#include "recording/progress.h"
#include "recording/selection.h"
#include "symbol/symbolizer.h"

#define RECORDING_NONE UINT32_MAX

enum {
	RECORDING_COMM_MAX = 15 /* bytes of a thread's name that the kernel keeps */
};

/*
 * Reads one recording while it is still being written, until its recorder finishes. So that this
 * can go on for ever, the recording keeps no stacks and does not tell threads apart.
 */
struct recording_follower {
	/* Called whenever every event that has been written so far has been replayed. */
	int (*caught_up)(void *context, struct error *error);
	void *context;
};

/* A recording borrows all that this points to. */
struct recording_options {
	const char *const *paths; /* "-" is standard input */
	size_t path_count;
	const struct naming *naming;
	bool strict;	/* fail on a cut or damaged input, rather than take what survives */
	bool no_limits; /* see base/budget.h */
	bool replayable;
	const struct progress_listener *progress;  /* or NULL */
	const struct recording_follower *follower; /* or NULL */
};

struct recording_input {
	const char *path;
	const char *name; /* for messages: its path, or "standard input" */
	uint64_t stored;  /* bytes read, before any decompression */
	struct format_outcome outcome;
	bool ended; /* the latest event was a clean finish */
	bool imported;
	uint64_t unread; /* lines or records of an imported input */
	bool has_switches;
	bool has_wakers;
	bool has_off_cpu_samples;
	uint32_t on_cpu_source; /* what --on-cpu takes from it, or RECORDING_NONE */
};

/*
 * Sources of different inputs are one only if they were set up alike. The sources that perf makes
 * for each type of core (event/name.h) stay apart but are one event, and `is.name` is that event's.
 */
struct recording_source {
	struct event_source is; /* with `id` and `leader` as indexes in the recording */
	uint32_t position;	/* of a SOURCE_MEMBER, among its leader's values */
	uint64_t samples;
	const char *recorded_name; /* "cpu_atom/cycles/P" */
	const char *common_name;   /* "cycles:P"; NULL unless it is for one type of core */
	uint32_t event;		   /* the first source of the same event */
	bool is_off_cpu;	   /* its samples are the waits of `perf record --off-cpu` */
};

/* An unbroken stretch of what one recorder saw, however many segments and files it takes up. */
struct recording_span {
	uint32_t recorder; /* from 1; the files of one rotation have the same */
	uint64_t origin;   /* when that recorder started, which is where --time counts from */
	uint64_t start;
	uint64_t end;
};

/* The latest exits that a process may have waited for. Each is a thread, or RECORDING_NONE. */
struct recording_exits {
	uint32_t thread; /* one of its own */
	uint32_t leader; /* its own main thread */
	uint32_t ending; /* the one whose exit counts as its own end */
	uint32_t child;	 /* the `ending` of one of its child processes */
};

/* One life of one tid. It has the same index in every replay. */
struct recording_thread {
	uint32_t pid; /* 0 if unknown */
	uint32_t tid;
	const char *comm; /* its name at the point that the replay has reached */
	/* Under record -C, its waits cannot be told from work on a CPU that nobody watched. */
	bool unwatched;
	/* The thread that forked it, which has a lower index; RECORDING_NONE if that was not seen.
	 */
	uint32_t creator;
	uint32_t process; /* the first thread of its process to be seen, which may be itself */
	uint64_t exited;  /* the time of its exit; 0 until the replay has come to one */
	struct recording_exits exits; /* only in a thread that is its own `process` */
};

struct recording {
	struct recording_options options;
	VECTOR(struct recording_input) inputs;
	VECTOR(struct event_info) info; /* each key once; the first recorder that has it wins */
	VECTOR(struct event_tally) tallies;
	VECTOR(const char *) notes;
	VECTOR(struct recording_source) sources;
	VECTOR(struct recording_span) spans;
	VECTOR(struct recording_thread) threads;
	struct recording_fds fds;
	bool has_switches; /* in any input */
	bool has_wakers;
	bool has_off_cpu_samples;
	/* The source that replays give for --on-cpu has no samples, so `inputs` name another. */
	bool on_cpu_was_replaced;
	uint64_t origin; /* the earliest recorder's start, from which moments count */

	VECTOR(struct event_module) modules;
	struct hash_index module_index;
	struct stack_table stacks; /* profiles append the stacks that they derive */
	uint32_t filtered_stack;   /* MARKER_FILTERED, which no result shows; or 0 */
	bool has_jit;		   /* some module holds generated code */
	uint64_t jit_changes;	   /* how many symbols have been read that are born or die */
	struct symbolizer *symbolizer;
	struct line_texts line_texts; /* the source that copies embed */
	struct string_pool strings;
	struct passes *passes;
	struct progress progress;
};

/* Fills a zeroed recording, which must not move, and must be released even after a failure. */
int recording_open(struct recording *recording, const struct recording_options *options,
		   struct error *error);
void recording_deinit(struct recording *recording);

/* The value of an INFO_ key, or NULL. */
const char *recording_info(const struct recording *recording, const char *key);

static inline const struct event_module *recording_module(const struct recording *recording,
							  uint32_t module)
{
	return &recording->modules.items[module - 1];
}

/* The `process` that created the thread's process, or RECORDING_NONE if that was not seen. */
static inline uint32_t recording_parent(const struct recording *recording, uint32_t thread)
{
	const struct recording_thread *threads = recording->threads.items;
	uint32_t creator = threads[threads[thread].process].creator;
	return creator == RECORDING_NONE ? RECORDING_NONE : threads[creator].process;
}

/* The last part of the module's path, as the file gave it; "" for module 0. */
const char *recording_module_name(const struct recording *recording, uint32_t module);

/* What base/budget.h goes by: the size of all the inputs as stored, or BUDGET_UNLIMITED. */
uint64_t recording_stored(const struct recording *recording);

/* Whether two sources are the same, or differ only in their type of core. Either may be none. */
static inline bool recording_same_event(const struct recording *recording, uint32_t a, uint32_t b)
{
	return a == b || (a != RECORDING_NONE && b != RECORDING_NONE &&
			  recording->sources.items[a].event == recording->sources.items[b].event);
}

/* Whether --on-cpu takes the samples of this source from some input. */
bool recording_is_on_cpu(const struct recording *recording, uint32_t source);

/* Whether all that it knows of waits is their time by stack, from `perf record --off-cpu`. */
static inline bool recording_waits_are_samples(const struct recording *recording)
{
	return recording->has_off_cpu_samples && !recording->has_switches;
}

/* Whether --on-cpu or --off-cpu shows this source, so that it needs no --event. */
bool recording_has_own_weight(const struct recording *recording, uint32_t source);

/* Whether its samples come evenly while a thread runs, and so can stand for running time. */
bool source_tracks_running(const struct event_source *source);
