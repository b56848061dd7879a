#include "lib/python/blocks.h"

enum {
	PAGE_BYTES = 4096,
	BLOCKS_MAX = 8192,
	IDLE_MAX = 12,
	SPARE_BLOCKS_MAX = 64, /* a longer list has only what the last walk used */
	NEVER_USED = IDLE_MAX,
};

/* Fetches whole blocks, and keeps those before the first that cannot be read. */
static void fetch(struct blocks *blocks, const struct remote_range *ranges, size_t count,
		  size_t block_count, const struct block_use *uses)
{
	size_t first = blocks->held.count;
	if (!count || first + block_count > BLOCKS_MAX)
		return;
	if (vector_reserve(&blocks->bytes, (first + block_count) * BLOCK_BYTES) < 0 ||
	    vector_reserve(&blocks->held, first + block_count) < 0) {
		blocks->is_out_of_memory = true;
		return;
	}
	size_t size = target_read_ranges(blocks->target, ranges, count,
					 blocks->bytes.items + first * BLOCK_BYTES);
	for (size_t i = 0; i < MIN(size / BLOCK_BYTES, block_count); i++) {
		blocks->held.items[blocks->held.count++] = uses[i];
		if (id_map_set(&blocks->by_address, uses[i].address, (uint32_t)(first + i)) < 0)
			blocks->is_out_of_memory = true;
	}
}

void blocks_begin(struct blocks *blocks, struct python_target *target, block_list *list)
{
	blocks->target = target;
	blocks->list = list;
	blocks->held.count = 0;
	blocks->is_out_of_memory = false;
	id_map_clear(&blocks->by_address);
	struct remote_range ranges[REMOTE_RANGES_MAX];
	size_t count = 0, block_count = 0;
	vector_for_each(use, list) {
		if (count && ranges[count - 1].address + ranges[count - 1].size == use->address)
			ranges[count - 1].size += BLOCK_BYTES;
		else if (count < REMOTE_RANGES_MAX)
			ranges[count++] = (struct remote_range){use->address, BLOCK_BYTES};
		else
			break;
		use->idle++;
		block_count++;
	}
	fetch(blocks, ranges, count, block_count, list->items);
}

/* Fetches the block, and those before it in its page, where a chain of frames leads next. */
static void fetch_missing(struct blocks *blocks, uint64_t address)
{
	struct block_use uses[PAGE_BYTES / BLOCK_BYTES];
	uint64_t start = address;
	while (start % PAGE_BYTES && !id_map_find(&blocks->by_address, start - BLOCK_BYTES))
		start -= BLOCK_BYTES;
	size_t count = 0;
	for (; count <= (address - start) / BLOCK_BYTES; count++)
		uses[count] = (struct block_use){start + count * BLOCK_BYTES, NEVER_USED};
	fetch(blocks, &(struct remote_range){start, count * BLOCK_BYTES}, 1, count, uses);
}

bool blocks_read(struct blocks *blocks, uint64_t address, void *bytes, size_t size)
{
	if (!target_may_be_pointer(address))
		return false;
	for (uint8_t *out = bytes; size;) {
		size_t offset = address % BLOCK_BYTES, part = MIN(size, BLOCK_BYTES - offset);
		const uint32_t *index = id_map_find(&blocks->by_address, address - offset);
		if (!index) {
			fetch_missing(blocks, address - offset);
			index = id_map_find(&blocks->by_address, address - offset);
		}
		if (!index)
			return false;
		blocks->held.items[*index].idle = 0;
		memcpy(out, blocks->bytes.items + (size_t)*index * BLOCK_BYTES + offset, part);
		out += part;
		address += part;
		size -= part;
	}
	return true;
}

static int compare_uses(const void *first, const void *second)
{
	return COMPARE(((const struct block_use *)first)->address,
		       ((const struct block_use *)second)->address);
}

int blocks_end(struct blocks *blocks)
{
	block_list *list = blocks->list;
	list->count = 0;
	bool is_sorted = true;
	vector_for_each(use, &blocks->held) {
		if (use->idle >= (blocks->held.count > SPARE_BLOCKS_MAX ? 1 : IDLE_MAX))
			continue;
		is_sorted &= !list->count || vector_last(list)->address < use->address;
		TRY(vector_append(list, *use));
	}
	if (!is_sorted)
		vector_sort(list, compare_uses);
	return blocks->is_out_of_memory ? -ENOMEM : 0;
}

void blocks_deinit(struct blocks *blocks)
{
	vector_deinit(&blocks->bytes);
	vector_deinit(&blocks->held);
	id_map_deinit(&blocks->by_address);
}
