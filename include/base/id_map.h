/*
 * A map from any 64-bit key (a tid, an address, two 32-bit ids) to a 32-bit value, with removal.
 * Its memory follows the number of entries, never the size of the keys. A zeroed struct is empty.
 */
#pragma once

#include <stdbool.h>

#include "base/hash.h"
#include "base/macros.h"

struct id_map_entry {
	uint64_t key;
	uint32_t value;
	bool used;
};

struct id_map {
	struct id_map_entry *entries;
	size_t capacity; /* 0 or a power of two */
	size_t count;
};

static inline uint64_t id_map_key(uint32_t high, uint32_t low)
{
	return (uint64_t)high << 32 | low;
}

/* Returns a pointer to the key's value, valid until the map changes, or NULL if it has none. */
static inline uint32_t *id_map_find(const struct id_map *map, uint64_t key)
{
	if (!map->capacity)
		return NULL;
	for (size_t at = hash_u64(key);; at++) {
		struct id_map_entry *entry = &map->entries[at & (map->capacity - 1)];
		if (!entry->used)
			return NULL;
		if (entry->key == key)
			return &entry->value;
	}
}

/* Adds the key, or replaces its value. Returns 0 or -ENOMEM. */
MUST_CHECK int id_map_set(struct id_map *map, uint64_t key, uint32_t value);

/* Returns whether the key was there. */
bool id_map_remove(struct id_map *map, uint64_t key);

/* Returns the entry after `entry`, or the first if `entry` is NULL, or NULL after the last. */
struct id_map_entry *id_map_next(const struct id_map *map, const struct id_map_entry *entry);

/* Visits the entries in no particular order. The body must not add or remove any. */
#define id_map_for_each(entry, map)                                      \
	for (struct id_map_entry *entry = id_map_next(map, NULL); entry; \
	     entry = id_map_next(map, entry))

/* Empties the map and keeps its memory. */
void id_map_clear(struct id_map *map);
void id_map_deinit(struct id_map *map);
