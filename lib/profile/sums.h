/* The table in which samples and intervals are summed while they stream by. Zeroed is empty. */
#pragma once

#include "profile/profile.h"

/* An entry, with what else must be kept apart until the whole input is known. */
struct sum {
	struct profile_entry entry;
	uint64_t epoch;	       /* for generated code; see lib/profile/jit_dates.h */
	uint64_t when;	       /* a time in the epoch; not compared */
	uint8_t stratum;       /* for subsampled waits; see profile/share.h */
	uint8_t waker_stratum; /* the same, for subsampled wake-ups */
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
