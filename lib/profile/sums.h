/* The table in which samples and intervals are summed while they stream by. Zeroed is empty. */
#pragma once

#include "profile/profile.h"

/* What a sum is to lib/profile/grouping.h. */
enum sum_part {
	SUM_WHOLE,
	SUM_THREAD_TOTAL,
	SUM_PROCESS_STACK,
};

/* An entry, with what else must be kept apart until the whole input is known. */
struct sum {
	struct profile_entry entry;
	uint64_t epoch;	       /* for generated code; see lib/profile/jit_dates.h */
	uint64_t when;	       /* a time in the epoch; not compared */
	uint8_t stratum;       /* for subsampled waits; see profile/share.h */
	uint8_t waker_stratum; /* the same, for subsampled wake-ups */
	uint8_t part;	       /* an enum sum_part */
	uint32_t first_thread; /* of the process, in a SUM_THREAD_TOTAL */
};

struct sums {
	VECTOR(struct sum) all;
	VECTOR(uint64_t) values;
	struct hash_index index;
};

/* `values` has sum->entry.value_count items. Gives 0 or -ENOMEM. */
int sums_add(struct sums *sums, const struct sum *sum, const uint64_t *values);

enum {
	SUM_BATCH_MAX = 32
};

/* Sums that have no values, and are yet to be added. */
struct sum_batch {
	struct sum items[SUM_BATCH_MAX];
	size_t count;
};

/* Empties the batch into the table, with the result of a sums_add() for each item in turn. */
int sums_add_batch(struct sums *sums, struct sum_batch *batch);

/* Joins those that have been edited to be alike, and drops the empty. Gives 0 or -ENOMEM. */
int sums_merge(struct sums *sums);

void sums_deinit(struct sums *sums);
