/*
 * Finds an address in an array that is sorted by start address. A binary search of a large array
 * misses the cache at every step, so this cuts the addresses into equal buckets of about two items
 * and searches only one bucket. The caller owns the items, which must not move or change; for a set
 * that grows, use range_index.h. A zeroed index is empty.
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
	unsigned shift; /* an address is in bucket (address - lowest) >> shift */
	size_t buckets;
	uint32_t *before; /* how many items start before each bucket, and then the total */
};

/*
 * Builds the index anew. Returns 0, -ENOMEM, or -EINVAL if the items are out of order. After a
 * failure the index is empty.
 */
MUST_CHECK int start_index_build(struct start_index *index, const void *items, size_t count,
				 start_of_fn *start_of);

/* Returns how many items start at `address` or before. */
size_t start_index_count_up_to(const struct start_index *index, uint64_t address);

void start_index_deinit(struct start_index *index);
