/*
 * Finds an address among items that are sorted by their starts. It goes straight to the few that
 * are near, where a binary search of a large table misses the cache at each step. The items are
 * the caller's, and must not move or change. Zeroed is empty.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "base/macros.h"

typedef uint64_t start_of_fn(const void *items, size_t at);

struct start_index {
	const void *items;
	start_of_fn *start_of;
	uint64_t lowest;
	unsigned shift; /* from a distance above `lowest` to a bucket */
	size_t buckets;
	uint32_t *before; /* for each bucket and one more: how many items start below it */
};

/* Replaces what it held. Gives 0, -ENOMEM, or -EINVAL for items out of order; then it is empty. */
MUST_CHECK int start_index_build(struct start_index *index, const void *items, size_t count,
				 start_of_fn *start_of);

/* How many items start at `address` or before. */
size_t start_index_count_up_to(const struct start_index *index, uint64_t address);

void start_index_deinit(struct start_index *index);
