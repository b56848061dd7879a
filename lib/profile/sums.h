/* The table in which samples and intervals are summed while they stream by. Zeroed is empty. */
#pragma once

#include "profile/profile.h"

/* An entry, with what else must be kept apart until the whole input is known. */
struct sum {
	struct profile_entry entry;
	uint64_t epoch;	 /* JIT code has the same names throughout one */
	uint64_t when;	 /* a time in the epoch; not compared */
	uint8_t stratum; /* for thinned waits; see lib/profile/share/share.h */
};

struct sums {
	VECTOR(struct sum) all;
	VECTOR(uint64_t) values;
	struct hash_index index;
};

/* `values` has sum->entry.value_count items. Gives 0 or -ENOMEM. */
int sums_add(struct sums *sums, const struct sum *sum, const uint64_t *values);

/* Joins those that have been edited to be alike, and drops the empty. Gives 0 or -ENOMEM. */
int sums_merge(struct sums *sums);

void sums_deinit(struct sums *sums);

/* Figures come from other people's files, and must not wrap around to look small. */
static inline uint64_t add_saturating(uint64_t a, uint64_t b)
{
	return a + b < a ? UINT64_MAX : a + b;
}

/* Hands out `amount` in proportion to weights that add up to `whole`, losing none of it. */
struct divider {
	uint64_t amount;
	uint64_t whole;
	uint64_t weighed;
	uint64_t given;
};

static inline uint64_t divider_next(struct divider *divider, uint64_t weight)
{
	if (!divider->whole)
		return 0;
	divider->weighed = MIN(add_saturating(divider->weighed, weight), divider->whole);
	uint64_t due = (uint64_t)((__uint128_t)divider->amount * divider->weighed / divider->whole);
	uint64_t part = due - divider->given;
	divider->given = due;
	return part;
}
