/*
 * A profile: the part of a recording that one selection asks for, summed by thread and stack, with
 * a name for every frame that the sums use. Its size follows the number of distinct stacks and
 * threads, never the length of the recording. For the single events behind the sums, see
 * profile/timeline.h.
 *
 * It is read-only once it is made. It borrows the recording and the selection, and uses the
 * recording's numbers for threads, sources, modules, frames and stacks. Labels are indexes from 0.
 * Their strings, like the names of threads, are safe to print and are interned in the recording.
 */
#pragma once

#include "profile/label.h"
#include "profile/query.h"
#include "recording/replay.h"

#define PROFILE_NONE RECORDING_NONE

/* One of the recording's sources, with the figures of its selected samples. */
struct profile_source {
	struct event_source is;
	uint32_t position; /* of a SOURCE_MEMBER, among its leader's values */
	uint64_t samples;
	uint64_t period;     /* their sum */
	uint64_t unfiltered; /* all its samples in the recording */
	/* The sum of the squares of the periods, which says how unlike they are. */
	double period_squares;
};

/* Whether its weights come from folded or summed stacks, which do not say what they measure. */
static inline bool source_has_unknown_meaning(const struct event_source *source)
{
	/* perf's text may lack periods, but it does list samples. */
	bool lists_samples =
		(source->flags & (SOURCE_FROM_TEXT | SOURCE_WHOLE_STACKS)) == SOURCE_FROM_TEXT;
	return source->unit == UNIT_UNKNOWN && !lists_samples;
}

struct profile_loss {
	uint64_t times; /* how often it happened */
	uint64_t count; /* records; bytes for LOSS_DAMAGE */
	uint64_t ns;
	bool lower_bound;
};

/* One of the recording's threads, with the figures of its selected samples and intervals. */
struct profile_thread {
	uint32_t pid; /* 0 if unknown */
	uint32_t tid;
	const char *comm; /* its last name */
	bool selected;	  /* it has a sample or an interval; others are filtered out, or wakers */
	bool idle;	  /* --no-idle leaves it out */
	bool unwatched;	  /* see struct recording_thread */
	uint64_t start;	  /* of the first sample or interval */
	uint64_t end;	  /* of the last */
	uint64_t samples; /* of the on-CPU source */
	uint64_t period;  /* the sum of their periods; their number, if they have none */
	uint64_t sampled_ns;		 /* their periods, if those are times */
	uint64_t time[TASK_STATE_COUNT]; /* nanoseconds; all 0 when switches were not recorded */
	uint64_t switches;		 /* off a CPU */
	uint64_t preemptions;		 /* those of them that left it runnable */
	uint64_t uninterruptible;	 /* and those that left it in TASK_UNINTERRUPTIBLE */
	uint64_t migrations;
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
	bool estimated;	      /* subsampled waits that were given the stack of others like them */
	bool waker_estimated; /* the same, for the stack of their waker */
	uint64_t count;	      /* samples or waits */
	uint64_t period;      /* the samples' sum */
	uint64_t ns;	      /* waited; for on-CPU samples, their share of the running time */
	uint32_t value_count; /* sums of the group's members, in profile.values */
	uint32_t first_value;
};

struct profile_reading {
	uint64_t time;
	uint32_t cpu;
	struct event_counter counter; /* with `source` as an index in the profile */
};

/* A thread woke another that was waiting in this stack. */
struct profile_wake {
	uint32_t waker;
	uint32_t stack;
	uint64_t time; /* of the first such wake-up */
};

/* The sum of the sleeps that were on one thing, and are alike in the fields above `count`. */
struct profile_fd_wait {
	const char *comm;
	uint32_t thread;
	uint32_t stack;
	uint32_t fd; /* in the recording's `fds` */
	enum task_state state;
	uint64_t count;
	uint64_t ns;
	uint64_t time; /* the last moment of the first of them */
};

/* A slice of profile.frame_labels: the function, then those inlined into it, innermost last. */
struct profile_frame_names {
	uint32_t first;
	uint32_t count; /* 0 only for a frame that the profile does not use */
};

struct profile;

/*
 * Sees some events while they are summed, for a result that cannot afford a second replay. Their
 * stacks are as recorded, and the thread's `switches` and `preemptions` are up to date. Each
 * function gives 0 or -ENOMEM. A replayable recording may be summed twice, and must have no
 * observer.
 */
struct profile_observer {
	int (*on_cpu_sample)(void *context, const struct profile *profile,
			     const struct replay_sample *sample);
	int (*long_wait)(void *context, const struct profile *profile,
			 const struct sched_interval *wait);
	uint64_t long_wait_min;
	void *context;
};

struct profile {
	struct recording *recording;
	const struct selection *selection;
	const struct naming *naming;
	struct critical_path *path; /* if not NULL, it has only what is on that path, and owns it */
	const struct profile_observer *observer; /* or NULL */
	enum profile_group_by group_by;
	enum profile_waker_detail waker_detail;
	bool pools_waker_stacks; /* wakers of one name lend stacks to each other */
	VECTOR(struct profile_source) sources;
	struct profile_loss losses[LOSS_KIND_COUNT];
	bool has_unwatched_time; /* under record -C, waits that may have been work elsewhere */

	uint64_t start; /* these three are clipped to --time */
	uint64_t end;
	uint64_t duration; /* the time recorded, without the gaps between spans */
	uint64_t unfiltered_duration;
	uint64_t repeated_duration; /* the part of `duration` that inputs have in common */

	VECTOR(struct profile_thread) threads;
	VECTOR(struct profile_entry) entries;
	VECTOR(uint64_t) values;
	VECTOR(struct profile_wake) wakes;	 /* all of them, whatever `waker_detail` is */
	VECTOR(struct profile_fd_wait) fd_waits; /* the entries have the same time */
	uint64_t reading_count;			 /* of counters; the timeline has the readings */
	uint64_t timeline_length; /* how many samples and intervals the entries sum up */

	/* Its stacks are among the recording's first this many. A later profile may add more. */
	uint32_t stack_count;
	/* The stacks of wakers that exited (lib/profile/waits/exits.h); 0 if there are none. */
	struct {
		uint32_t certain;
		uint32_t guessed;
	} exit_stacks;
	struct refiner *refiner;
	VECTOR(struct profile_label) labels;
	VECTOR(struct profile_frame_names) frame_names; /* by frame */
	VECTOR(uint32_t) frame_labels;
	VECTOR(const char *) naming_notes; /* what went wrong in looking for debug info */
	identity_list identities;	   /* empty without profile_identify() */
	struct reshaper *reshaper;	   /* NULL unless profile_reshape() had something to do */
};

/*
 * Fills a profile, zeroed but for `waker_detail` and `path`, from a replay of the recording. It
 * must be released even after a failure, and before the recording is. An empty result is no failure
 * here.
 */
int profile_aggregate(struct profile *profile, struct recording *recording,
		      const struct selection *selection, enum profile_group_by group_by,
		      struct error *error);
void profile_deinit(struct profile *profile);

static inline const struct table_stack *profile_stack(const struct profile *profile, uint32_t stack)
{
	return stack_table_stack(&profile->recording->stacks, stack);
}

/* The function at a level that the frame has. Level 0 is the one that the others are inlined in. */
static inline const struct profile_label *profile_frame_label(const struct profile *profile,
							      uint32_t frame, uint32_t level)
{
	uint32_t first = profile->frame_names.items[frame].first;
	return &profile->labels.items[profile->frame_labels.items[first + level]];
}

/* Describes a frame as the symbolizer needs it, and gives the time at which to ask for its name. */
uint64_t profile_frame(const struct profile *profile, uint32_t id, struct event_frame *frame);

/* The label of the innermost function that results show of a stack that is not 0. */
const struct profile_label *profile_leaf_label(const struct profile *profile, uint32_t stack);

/* Whether results list the thread: the selection leaves something of it. */
static inline bool profile_shows_thread(const struct profile *profile,
					const struct profile_thread *thread)
{
	return thread->selected && !(thread->idle && profile->selection->no_idle);
}

/* The sum of its states: the time for which it was watched. */
uint64_t profile_thread_life(const struct profile_thread *thread);

struct profile_path {
	VECTOR(uint32_t) labels;
};

/*
 * Replaces `path` with the labels that results show of a stack, outermost first. Gives 0 or
 * -ENOMEM.
 */
int profile_stack_path(const struct profile *profile, uint32_t stack, struct profile_path *path);

/* The same without --focus, --hide and --fold-recursion, for judging what a thread was doing. */
int profile_recorded_path(const struct profile *profile, uint32_t stack, struct profile_path *path);
void profile_path_deinit(struct profile_path *path);
