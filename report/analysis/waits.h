/* The timeline's waits one by one: the longest, and the chain of waits behind each. */
#pragma once

#include "profile/timeline.h"

/* AUTO_VECTOR releases it. */
struct wait_index {
	/* By thread, then by time. A wait that a renaming cut in two is one again. */
	VECTOR(struct sched_interval) waits;
	const struct profile_matcher *matcher;
};

/* AUTO_VECTOR releases it. */
struct wait_list {
	VECTOR(const struct sched_interval *) waits;
};

/* Fills a zeroed index from a replay of the recording. It borrows the matcher. */
MUST_CHECK int wait_index_build(struct wait_index *index, const struct profile_matcher *matcher,
				struct error *error);

static inline uint64_t wait_length(const struct sched_interval *wait)
{
	return wait->end - wait->start;
}

bool wait_passes_filters(const struct wait_index *index, const struct sched_interval *wait);

/* The time in the run queue that followed a sleep, or NULL if its wake-up was not seen. */
const struct sched_interval *wait_queue_after(const struct wait_index *index,
					      const struct sched_interval *sleep);

/*
 * Adds the `limit` longest waits that pass the filters, longest first. So that one loop or one pool
 * of threads does not fill the list, it takes only `alike_max` with one thread name and stack.
 */
MUST_CHECK int wait_index_longest(const struct wait_index *index, size_t limit, size_t alike_max,
				  struct wait_list *list);

enum {
	WAIT_CHAIN_MAX = 8
};

struct wait_chain {
	struct wait_link {
		const struct sched_interval *wait;
		uint64_t overlap; /* how much of the chain's first wait it accounts for */
	} links[WAIT_CHAIN_MAX];
	size_t count;
};

/* What the wait's waker was itself waiting for meanwhile, then that one's waker, and so on. */
struct wait_chain wait_chain_behind(const struct wait_index *index,
				    const struct sched_interval *wait);
