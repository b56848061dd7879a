/* Shares out measured time among the stacks that stand for it. Each gives 0 or -ENOMEM. */
#pragma once

#include "base/units.h"
#include "lib/profile/sums.h"
#include "profile/share.h"

/* A wait that is at least this long never borrows a stack, and never lends one. */
#define SHARE_LONG_WAIT (10 * NS_PER_MS)

enum {
	SHARE_BANDS = 8,	   /* of length: under 4 us, and then each four times the last */
	SHARE_FIRST_SLOW_BAND = 5, /* from 1 ms */
};

static inline unsigned share_band(uint64_t length)
{
	unsigned band = 0;
	for (uint64_t limit = 4 * NS_PER_US; length >= limit; limit *= 4)
		band++;
	return band;
}

/* Divides each borrower's time among its donors' stacks, in proportion to the donors' time. */
int share_subsampled_waits(struct sums *sums);

/*
 * Then does the same for the stacks of wakers. In a filtered copy, a donor that was left out has
 * `filtered_stack` as its waker's stack, and the time that goes to it is left out too.
 */
int share_subsampled_wakers(struct sums *sums, uint32_t filtered_stack);

/*
 * Before this, all running time is in sums of ENTRY_UNSAMPLED. It moves that time to the samples of
 * the same thread, and to ENTRY_LOST and ENTRY_KERNEL. Sums may be left empty and out of the index.
 */
int share_running_time(struct sums *sums, const struct profile *profile);
