#include "base/id_map.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* Returns the position of `key`, or else that of the free entry where it belongs. */
static size_t position_of(const struct id_map *map, uint64_t key)
{
	size_t mask = map->capacity - 1;
	size_t at = hash_u64(key) & mask;
	while (map->entries[at].used && map->entries[at].key != key)
		at = (at + 1) & mask;
	return at;
}

static int grow(struct id_map *map)
{
	struct id_map grown = {.capacity = MAX(map->capacity * 2, 16), .count = map->count};
	grown.entries = calloc(grown.capacity, sizeof(*grown.entries));
	if (!grown.entries)
		return -ENOMEM;
	id_map_for_each(entry, map)
		grown.entries[position_of(&grown, entry->key)] = *entry;
	free(map->entries);
	*map = grown;
	return 0;
}

int id_map_set(struct id_map *map, uint64_t key, uint32_t value)
{
	if (map->count >= map->capacity / 2)
		TRY(grow(map));
	struct id_map_entry *entry = &map->entries[position_of(map, key)];
	map->count += !entry->used;
	*entry = (struct id_map_entry){key, value, true};
	return 0;
}

bool id_map_remove(struct id_map *map, uint64_t key)
{
	if (!id_map_find(map, key))
		return false;
	size_t mask = map->capacity - 1;
	size_t hole = position_of(map, key);
	/*
	 * A search stops at the first free entry. So each later entry whose search passes over the
	 * hole is moved into it, which leaves a new hole further on.
	 */
	for (size_t at = (hole + 1) & mask; map->entries[at].used; at = (at + 1) & mask) {
		size_t home = hash_u64(map->entries[at].key) & mask;
		if (((at - home) & mask) >= ((at - hole) & mask)) {
			map->entries[hole] = map->entries[at];
			hole = at;
		}
	}
	map->entries[hole].used = false;
	map->count--;
	return true;
}

struct id_map_entry *id_map_next(const struct id_map *map, const struct id_map_entry *entry)
{
	for (size_t at = entry ? (size_t)(entry - map->entries) + 1 : 0; at < map->capacity; at++)
		if (map->entries[at].used)
			return &map->entries[at];
	return NULL;
}

void id_map_clear(struct id_map *map)
{
	if (map->count)
		memset(map->entries, 0, map->capacity * sizeof(*map->entries));
	map->count = 0;
}

void id_map_deinit(struct id_map *map)
{
	free(map->entries);
	*map = (struct id_map){0};
}
