/* The timeline's waits, one by one. */
#pragma once

#include "profile/timeline.h"

struct wait {
	struct sched_interval interval;
	uint64_t queued; /* in the run queue after a sleep; 0 if its wake-up was not seen */
};

static inline uint64_t wait_length(const struct wait *wait)
{
	return wait->interval.end - wait->interval.start;
}

static inline bool wait_passes_filters(const struct profile_matcher *matcher,
				       const struct wait *wait)
{
	const struct sched_interval *is = &wait->interval;
	return profile_matcher_keeps(matcher, is->thread, is->state, is->stack, 0);
}

/* Replays the recording, and gives `take` every wait. Each thread's come in order of time. */
MUST_CHECK int waits_replay(const struct profile *profile,
			    int (*take)(void *context, const struct wait *wait), void *context,
			    struct error *error);
