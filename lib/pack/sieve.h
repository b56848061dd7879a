/* Says what the filters made of each thread, sample and wait, by the timeline that they left. */
#pragma once

#include "profile/weights.h"

struct sieve {
	const struct profile *profile;
	struct profile_matcher matcher;
	bool filters;	    /* any filter is in force */
	bool filters_waits; /* one is that may drop some of a thread's waits, but not by their time
			     */
};

/*
 * The profile has a timeline just if there are filters. Sorts its intervals by thread. Gives 0 or
 * -ENOMEM.
 */
int sieve_init(struct sieve *sieve, struct profile *profile);
void sieve_deinit(struct sieve *sieve);

bool sieve_keeps_thread(const struct sieve *sieve, uint32_t thread);
bool sieve_keeps_sample(const struct sieve *sieve, const struct profile_sample *sample);
bool sieve_keeps_anything(const struct sieve *sieve);

/* What the thread was doing at `time`, or NULL if that was filtered out while loading. */
const struct sched_interval *sieve_interval(const struct sieve *sieve, uint32_t thread,
					    uint64_t time);

/*
 * Gives STACK_FILTERED to the wait that the thread is in at `time`, if it is left out, and says
 * whether it is. A sleep and the time in the queue after it have one stack, and stay together.
 */
bool sieve_hide_wait(const struct sieve *sieve, uint32_t thread, uint64_t time,
		     struct event_wait *wait);
