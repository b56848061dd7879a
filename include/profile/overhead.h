/*
 * Finds what the recording cost its target, in the recording's own samples. The kernel does the
 * work of perf events in the target's threads, so that work shows as kernel frames with known
 * names.
 *
 * The result is a lower bound. A timer cannot sample code that runs with interrupts off, as nearly
 * all of a context switch does, and bills its time to the instruction that turns them on again. And
 * a thread's events are gone before the kernel frees its copies of them.
 */
#pragma once

#include "profile/warnings.h"

enum overhead_cause {
	OVERHEAD_INHERITANCE, /* copying events into a new task, and freeing the copies */
	OVERHEAD_TRACKING,    /* the records of mappings, forks and names */
	OVERHEAD_SWITCHES, /* the samples and records at switches; stopping and starting events */
	OVERHEAD_WAKERS,
	OVERHEAD_STACK_COPIES,
	OVERHEAD_EVENTS, /* sampling or counting the events of -e and --count */
	OVERHEAD_CALLS,	 /* tracing the system calls of --fds */
	OVERHEAD_CAUSE_COUNT,
};

/* Shares are of the running time, from 0 to 1. */
struct profile_overhead {
	/*
	 * False if there are no named kernel frames to go by, if another tool made the recording,
	 * or if the target uses perf events itself. The rest is then zero, and means nothing.
	 */
	bool measured;
	double share;
	uint64_t samples;		/* in `share` */
	enum overhead_cause main_cause; /* if there are any samples */
	/* The rest of the time in recorded switches. An unknown part of it is overhead too. */
	double switch_share;
	uint64_t switch_samples;
};

/* It is measured only if `weights` have running time in them. Gives 0 or -ENOMEM. */
int overhead_measure(const struct profile *profile, const struct profile_weights *weights,
		     struct profile_overhead *overhead);

/* "inheritance", "tracking", "switches", "wakers", "stack_copies", "events" or "calls". */
const char *overhead_cause_name(enum overhead_cause cause);

/* Warns if the overhead is high, with the flags that would lower it. Gives 0 or -ENOMEM. */
int overhead_warn(struct profile_warnings *warnings, const struct profile *profile,
		  const struct profile_weights *weights);
