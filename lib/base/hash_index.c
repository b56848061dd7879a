#include "base/hash_index.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum {
	SMALL_SLOTS = 1 << 14
};

static void place(struct hash_index *index, struct hash_slot slot)
{
	uint32_t at = slot.hash;
	while (index->slots[at & index->mask].id_plus_one)
		at++;
	index->slots[at & index->mask] = slot;
}

static int grow(struct hash_index *index)
{
	if (index->mask >= UINT32_MAX / 2)
		return -ENOMEM;
	/*
	 * A small table grows fourfold, which costs little memory and saves most of the rehashing.
	 */
	uint32_t factor = index->mask < SMALL_SLOTS ? 4 : 2;
	struct hash_index grown = {.mask = index->slots ? (index->mask + 1) * factor - 1 : 63,
				   .count = index->count};
	grown.slots = calloc((size_t)grown.mask + 1, sizeof(*grown.slots));
	if (!grown.slots)
		return -ENOMEM;
	for (size_t i = 0; index->slots && i <= index->mask; i++)
		if (index->slots[i].id_plus_one)
			place(&grown, index->slots[i]);
	free(index->slots);
	*index = grown;
	return 0;
}

int hash_index_add(struct hash_index *index, uint64_t hash, uint32_t id)
{
	if (!index->slots || index->count > index->mask / 2)
		TRY(grow(index));
	place(index, (struct hash_slot){(uint32_t)hash, id + 1});
	index->count++;
	return 0;
}

void hash_index_clear(struct hash_index *index)
{
	if (index->slots)
		memset(index->slots, 0, ((size_t)index->mask + 1) * sizeof(*index->slots));
	index->count = 0;
}

void hash_index_deinit(struct hash_index *index)
{
	free(index->slots);
	*index = (struct hash_index){0};
}
