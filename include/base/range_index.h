/*
 * Finds the ranges that cover an address. Ranges may overlap, and may be added at any time, with
 * no sorting: each is hashed by its start, at a granularity no finer than its size, so that it
 * lies in the address's own bucket or in the one before. Zeroed is empty.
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
	uint32_t next; /* in the bucket, counted from 1 */
};

struct range_index {
	VECTOR(struct range_node) nodes;
	struct id_map buckets;
	uint32_t granularities; /* a bit for each that is in use */
};

struct range_probe {
	uint64_t address;
	uint32_t id;
	uint32_t step; /* two for each granularity */
	uint32_t next;
};

/* Gives 0 or -ENOMEM. */
MUST_CHECK int range_index_add(struct range_index *index, uint64_t start, uint64_t size,
			       uint32_t id);
bool range_index_next(const struct range_index *index, struct range_probe *probe);

/* In no useful order. The body must not add. */
#define range_index_for_each(probe, index, at) \
	for (struct range_probe probe = {.address = (at)}; range_index_next(index, &(probe));)

void range_index_deinit(struct range_index *index);
