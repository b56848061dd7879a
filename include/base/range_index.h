/*
 * Finds the address ranges that cover an address. Ranges may overlap, and may be added between
 * lookups, since nothing is sorted. They cannot be removed. A zeroed index is empty.
 *
 * The address space is cut into buckets at several granularities: 256 bytes, 4 KiB, 64 KiB and so
 * on. A range is filed under the bucket that it starts in, at the finest granularity whose buckets
 * are larger than the range. A range that covers an address therefore starts in that address's
 * bucket or in the one before, and a lookup tries those two at each granularity that is in use.
 *
 *	range_index_for_each(probe, &index, address)
 *		consider(&items[probe.id]);
 */
#pragma once

#include "base/id_map.h"
#include "base/vector.h"

struct range_node {
	uint64_t start;
	uint64_t size;
	uint32_t id;
	uint32_t next; /* the next node in the same bucket, counted from 1; 0 at the end */
};

struct range_index {
	VECTOR(struct range_node) nodes;
	struct id_map buckets;
	uint32_t granularities; /* a bit for each granularity that has a range */
};

struct range_probe {
	uint64_t address;
	uint32_t id;
	uint32_t step; /* how many buckets have been tried: two for each granularity */
	uint32_t next;
};

/* Returns 0 or -ENOMEM. */
MUST_CHECK int range_index_add(struct range_index *index, uint64_t start, uint64_t size,
			       uint32_t id);
bool range_index_next(const struct range_index *index, struct range_probe *probe);

/* Visits the ranges that cover `at`, in no particular order. The body must not add any. */
#define range_index_for_each(probe, index, at) \
	for (struct range_probe probe = {.address = (at)}; range_index_next(index, &(probe));)

void range_index_deinit(struct range_index *index);
