/*
 * Finds an exact percentile of values that are too many to keep, but can be seen again. Each pass
 * counts them in a histogram, and narrows the search to the bin that holds the wanted rank. Two
 * passes are enough for a result below 2^26, and three for one below 2^39.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/macros.h"

/* Zeroed but for `percent`, it is ready. */
struct percentile {
	unsigned percent;
	bool found;
	uint64_t value;	  /* the least that it can be, and then the result; 0 if there are none */
	uint64_t width;	  /* of the range that is left; 0 in the first pass */
	uint64_t rank;	  /* among the values in that range, from 1 */
	uint64_t *counts; /* of this pass */
};

/* Gives 0 or -ENOMEM. */
MUST_CHECK int percentile_add(struct percentile *percentile, uint64_t value);

/* Says whether it needs another pass, which must have the same values. */
bool percentile_end_pass(struct percentile *percentile);

void percentile_deinit(struct percentile *percentile);
