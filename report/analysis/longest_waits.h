/*
 * The longest waits, and the chain behind each: what its waker was itself waiting for meanwhile,
 * then that one's waker, and so on. The first pass over the waits picks the longest, and each later
 * one adds a link to every chain, so memory follows only the length of the list.
 */
#pragma once

#include "report/analysis/waits.h"

enum {
	WAIT_CHAIN_MAX = 8
};

struct wait_link {
	struct wait wait;
	uint64_t overlap; /* how much of the chain's first wait it accounts for */
};

struct wait_chain {
	struct wait first;
	VECTOR(struct wait_link) links;
};

/* Zeroed but for the first three fields, it is ready. */
struct longest_waits {
	const struct profile_matcher *matcher; /* it filters the list, and not the links */
	size_t limit;
	/* So that one loop or pool does not fill the list: the most with one thread name and stack.
	 */
	size_t alike_max;
	VECTOR(struct wait_chain) chains; /* longest first */
	bool is_picked;			  /* the first pass is over */
	size_t pruned;			  /* how many chains were left when the list was last cut */
	uint64_t length_min;		  /* a shorter wait cannot be in the list */
	VECTOR(struct link_search) searches;
};

/* Gives 0 or -ENOMEM. */
MUST_CHECK int longest_waits_add(struct longest_waits *longest, const struct wait *wait);

/* Gives 0 or -ENOMEM. */
MUST_CHECK int longest_waits_end_pass(struct longest_waits *longest);

static inline bool longest_waits_need_pass(const struct longest_waits *longest)
{
	return longest->searches.count;
}

void longest_waits_deinit(struct longest_waits *longest);
