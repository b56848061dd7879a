#include "base/range_index.h"

enum {
	FINEST_SHIFT = 8,
	SHIFT_STEP = 4,
	COARSEST = (64 - FINEST_SHIFT) / SHIFT_STEP, /* one bucket for everything */
};

static uint64_t bucket_of(uint64_t address, uint32_t granularity)
{
	return granularity < COARSEST ? address >> (FINEST_SHIFT + SHIFT_STEP * granularity) : 0;
}

static uint64_t key_of(uint64_t bucket, uint32_t granularity)
{
	return bucket << FINEST_SHIFT | granularity;
}

int range_index_add(struct range_index *index, uint64_t start, uint64_t size, uint32_t id)
{
	if (index->nodes.count >= UINT32_MAX)
		return -ENOMEM;
	uint32_t granularity = 0;
	while (bucket_of(size, granularity))
		granularity++;
	uint64_t key = key_of(bucket_of(start, granularity), granularity);
	const uint32_t *first = id_map_find(&index->buckets, key);
	TRY(vector_append(&index->nodes, (struct range_node){start, size, id, first ? *first : 0}));
	index->granularities |= 1U << granularity;
	return id_map_set(&index->buckets, key, (uint32_t)index->nodes.count);
}

bool range_index_next(const struct range_index *index, struct range_probe *probe)
{
	for (;;) {
		while (probe->next) {
			const struct range_node *node = &index->nodes.items[probe->next - 1];
			probe->next = node->next;
			if (probe->address >= node->start &&
			    probe->address - node->start < node->size) {
				probe->id = node->id;
				return true;
			}
		}
		uint32_t granularity = probe->step / 2;
		uint32_t left = index->granularities >> granularity;
		if (!left)
			return false;
		uint64_t bucket = bucket_of(probe->address, granularity);
		uint32_t back = probe->step++ % 2;
		if (!(left & 1) || bucket < back)
			continue;
		const uint32_t *first =
			id_map_find(&index->buckets, key_of(bucket - back, granularity));
		probe->next = first ? *first : 0;
	}
}

void range_index_deinit(struct range_index *index)
{
	vector_deinit(&index->nodes);
	id_map_deinit(&index->buckets);
	index->granularities = 0;
}
