/*
 * A loaded profile: every input merged, filtered, summed by stack and named. It is read-only once
 * loaded, owns all that it points to, and borrows the options. Its size follows the number of
 * distinct stacks and threads, unless the timeline is asked for.
 *
 * Threads, sources and labels are indexes from 0. Modules, frames and stacks are numbered from 1
 * across the whole profile, with 0 for none. Strings are never NULL. Those of labels and thread
 * names are safe to print and interned, so that equal ones have equal pointers. All others are as
 * the file gave them: pass them through base/text.h.
 */
#pragma once

#include "event/stack_table.h"
#include "format/reader.h"
#include "cli/reading.h"
#include "profile/label.h"
#include "sched/tracker.h"

#define PROFILE_NONE UINT32_MAX

/* What stands in place of the frames of stack 0. */
#define PROFILE_NO_STACK "[no stack]"

enum {
	PROFILE_COMM_MAX = 15 /* bytes of a thread's name that the kernel keeps */
};

struct profile_input {
	const char *name; /* its path, or "standard input" */
	uint64_t stored;  /* bytes read, before any decompression */
	struct format_outcome outcome;
	bool imported;
	uint64_t unread; /* lines or records of an imported input */
	bool has_switches;
	bool has_wakers;
	uint32_t on_cpu_source; /* what --on-cpu takes from it, or PROFILE_NONE */
};

/* Sources of different inputs are one only if they were set up alike. */
struct profile_source {
	struct event_source is; /* with `id` and `leader` as indexes in the profile */
	uint64_t samples;	/* that passed the filters */
	uint64_t period;	/* their sum */
	uint64_t unfiltered;	/* samples in the inputs */
	uint32_t position;	/* of a SOURCE_MEMBER, among its leader's values */
};

struct profile_loss {
	uint64_t times; /* how often it happened */
	uint64_t count; /* records; bytes for LOSS_DAMAGE */
	uint64_t ns;
	bool lower_bound;
};

/* One life of one tid. Its figures cover what passed the filters. */
struct profile_thread {
	uint32_t pid; /* 0 if unknown */
	uint32_t tid;
	const char *comm; /* its last name */
	bool selected;	  /* it has a sample or an interval; others are filtered out, or wakers */
	bool idle;	  /* --no-idle leaves it out */
	uint64_t start;	  /* of the first sample or interval */
	uint64_t end;	  /* of the last */
	uint64_t samples; /* of the on-CPU source */
	uint64_t sampled_ns;		 /* their periods, if those are times */
	uint64_t time[TASK_STATE_COUNT]; /* nanoseconds; all 0 when switches were not recorded */
	uint64_t switches;		 /* off a CPU */
	uint64_t preemptions;		 /* those of them that left it runnable */
	uint64_t migrations;
	uint64_t wakeups_seen;
	struct {
		uint64_t span; /* the time that the readings cover; 0 if there are none */
		uint64_t running;
		uint64_t queued;
	} schedstat;
};

enum profile_entry_kind {
	ENTRY_SAMPLES,
	ENTRY_WAITS, /* and time in TASK_UNKNOWN */
	/* Running time that no sample stands for. These have no stack, and `count` is 0. */
	ENTRY_UNSAMPLED, /* the thread had no sample */
	ENTRY_LOST,	 /* its samples were lost */
	ENTRY_KERNEL,	 /* it was in the kernel, where sampling was not allowed */
};

/* The sum of the samples, or of the waits, that are alike in all the fields above `count`. */
struct profile_entry {
	const char *comm; /* the thread's name at the time */
	const char *waker_comm;
	enum profile_entry_kind kind;
	uint32_t thread;
	uint32_t source; /* PROFILE_NONE for waits */
	enum task_state state;
	uint32_t stack;
	struct sched_waker waker; /* of a sleep, and of the time in the queue after it */
	bool on_cpu;		  /* --on-cpu and --wall count it as running */
	bool estimated;		  /* thinned waits, given the stack of others like them */
	uint64_t count;		  /* samples or waits */
	uint64_t period;	  /* the samples' sum */
	uint64_t ns;		  /* waited; for on-CPU samples, their share of the running time */
	uint32_t value_count;	  /* sums of the group's members, in profile.values */
	uint32_t first_value;
};

struct profile_sample {
	uint64_t time;
	uint64_t count;
	uint64_t period;
	uint32_t thread;
	uint32_t cpu;
	uint32_t source;
	uint32_t stack;
	const char *comm; /* the thread's name at the time */
};

struct profile_reading {
	uint64_t time;
	uint32_t cpu;
	struct event_counter counter; /* with `source` as an index in the profile */
};

/* A run of profile.frame_labels: the function, then those inlined into it, innermost last. */
struct profile_frame_names {
	uint32_t first;
	uint32_t count; /* 0 only for a frame that no entry and nothing in the timeline uses */
};

struct profile {
	const struct profile_options *options;
	const struct selection *selection;
	const struct profile_naming *naming;
	VECTOR(struct profile_input) inputs;
	VECTOR(struct event_info) info; /* each key once; the first recording that has it wins */
	VECTOR(struct event_tally) tallies;
	VECTOR(const char *) notes;
	VECTOR(struct profile_source) sources;
	struct profile_loss losses[LOSS_KIND_COUNT];
	bool has_switches; /* in any input */
	bool has_wakers;
	bool has_unwatched_time; /* under record -C, waits that may have been work elsewhere */

	uint64_t origin; /* the earliest recording's start, from which moments count */
	uint64_t start;	 /* these three are clipped to --time */
	uint64_t end;
	uint64_t duration; /* the time recorded, without the gaps between recordings */
	uint64_t unfiltered_duration;
	uint64_t repeated_duration; /* the part of `duration` that inputs have in common */

	VECTOR(struct profile_thread) threads;
	VECTOR(struct profile_entry) entries;
	VECTOR(uint64_t) values;
	VECTOR(struct profile_reading) readings;

	/*
	 * With `keep_timeline`: samples in order of time, and intervals in order of start, clipped
	 * to --time. Thinned waits are as they were recorded, so most of them have no stack.
	 * Intervals have their `comm` filled in.
	 */
	VECTOR(struct profile_sample) samples;
	VECTOR(struct sched_interval) intervals;

	VECTOR(struct event_module) modules;
	struct stack_table stacks;
	uint32_t filtered_stack; /* MARKER_FILTERED, which no result shows; or 0 */
	VECTOR(struct profile_label) labels;
	VECTOR(struct profile_frame_names) frame_names; /* by frame */
	VECTOR(uint32_t) frame_labels;
	VECTOR(const char *) naming_notes; /* what went wrong in looking for debug info */
	struct string_pool strings;
};

/*
 * Reads options->inputs into a zeroed profile, which must be released even after a failure. A cut
 * or damaged input gives what survives, or fails with --strict. An empty result is no failure here.
 */
int profile_load(struct profile *profile, const struct profile_options *options,
		 struct error *error);
void profile_deinit(struct profile *profile);

/* The value of an INFO_ key, or NULL. */
const char *profile_info(const struct profile *profile, const char *key);

static inline const struct event_module *profile_module(const struct profile *profile,
							uint32_t module)
{
	return &profile->modules.items[module - 1];
}

/* The last part of the module's path, as the file gave it; "" for module 0. */
const char *profile_module_name(const struct profile *profile, uint32_t module);

/* The sum of its states: the time for which it was watched. */
uint64_t profile_thread_life(const struct profile_thread *thread);

struct profile_path {
	VECTOR(uint32_t) labels;
};

/* Replaces `path` with a stack's labels, outermost first. Gives 0 or -ENOMEM. */
int profile_stack_path(const struct profile *profile, uint32_t stack, struct profile_path *path);
void profile_path_deinit(struct profile_path *path);
