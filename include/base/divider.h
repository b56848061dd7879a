/* Exact division of a whole number into shares. */
#pragma once

#include "base/macros.h"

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
