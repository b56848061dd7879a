#include "base/start_index.h"

#include <errno.h>

#include "base/cleanup.h"

enum {
	ITEMS_PER_BUCKET = 2
};

int start_index_build(struct start_index *index, const void *items, size_t count,
		      start_of_fn *start_of)
{
	start_index_deinit(index);
	if (!count)
		return 0;
	uint64_t lowest = start_of(items, 0), highest = start_of(items, count - 1);
	unsigned shift = 0;
	while ((highest - lowest) >> shift > count / ITEMS_PER_BUCKET)
		shift++;
	size_t buckets = ((highest - lowest) >> shift) + 1;
	AUTO_FREE uint32_t *before =
		count < UINT32_MAX ? calloc(buckets + 1, sizeof(*before)) : NULL;
	if (!before)
		return -ENOMEM;
	uint64_t previous = lowest;
	for (size_t at = 0; at < count; at++) {
		uint64_t start = start_of(items, at);
		if (start < previous || start > highest)
			return -EINVAL;
		before[((start - lowest) >> shift) + 1]++;
		previous = start;
	}
	for (size_t bucket = 0; bucket < buckets; bucket++)
		before[bucket + 1] += before[bucket];
	*index = (struct start_index){items, start_of, lowest, shift, buckets, TAKE(before)};
	return 0;
}

size_t start_index_count_up_to(const struct start_index *index, uint64_t address)
{
	if (!index->buckets || address < index->lowest)
		return 0;
	size_t bucket = MIN((address - index->lowest) >> index->shift, index->buckets - 1);
	size_t low = index->before[bucket];
	for (size_t high = index->before[bucket + 1]; low < high;) {
		size_t middle = low + (high - low) / 2;
		if (index->start_of(index->items, middle) <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

void start_index_deinit(struct start_index *index)
{
	free(index->before);
	*index = (struct start_index){0};
}
