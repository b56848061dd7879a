/*
 * An index over items that the caller keeps in an array. It maps a hash to the ids that may have
 * it, and the caller compares the keys:
 *
 *	hash_index_for_each(probe, &index, hash)
 *		if (same_key(&items[probe.id], key))
 *			return probe.id;
 *
 * A zeroed index is empty. Nothing can be removed from it; id_map.h supports removal.
 */
#pragma once

#include <stdbool.h>

#include "base/hash.h"
#include "base/macros.h"

struct hash_slot {
	uint32_t hash;
	uint32_t id_plus_one; /* 0 marks a free slot */
};

struct hash_index {
	struct hash_slot *slots;
	uint32_t mask;
	uint32_t count;
};

struct hash_probe {
	uint32_t hash;
	uint32_t position;
	uint32_t id;
};

static inline bool hash_index_next(const struct hash_index *index, struct hash_probe *probe)
{
	if (!index->slots)
		return false;
	for (;;) {
		struct hash_slot slot = index->slots[probe->position++ & index->mask];
		if (!slot.id_plus_one)
			return false;
		if (slot.hash == probe->hash) {
			probe->id = slot.id_plus_one - 1;
			return true;
		}
	}
}

#define hash_index_for_each(probe, index, hashed)                                   \
	for (struct hash_probe probe = {(uint32_t)(hashed), (uint32_t)(hashed), 0}; \
	     hash_index_next(index, &(probe));)

/* Starts to load the memory that a lookup of `hash` will read first. */
static inline void hash_index_prefetch(const struct hash_index *index, uint64_t hash)
{
	if (index->slots)
		__builtin_prefetch(&index->slots[hash & index->mask]);
}

/* Returns 0 or -ENOMEM. */
MUST_CHECK int hash_index_add(struct hash_index *index, uint64_t hash, uint32_t id);

/* Empties the index and keeps its memory. */
void hash_index_clear(struct hash_index *index);
void hash_index_deinit(struct hash_index *index);
