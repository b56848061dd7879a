#include "proc/space.h"

void proc_backing_drop(struct proc_backing *backing)
{
	if (--backing->users == 0)
		backing->release(backing);
}

size_t proc_space_first_ending_after(const struct proc_space *space, uint64_t address)
{
	size_t low = 0;
	size_t high = space->regions.count;
	while (low < high) {
		size_t middle = low + (high - low) / 2;
		if (space->regions.items[middle].end <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

int proc_space_map(struct proc_space *space, struct proc_region region)
{
	size_t count = space->regions.count;
	TRY(vector_reserve(&space->regions, count + 2));
	struct proc_region *regions = space->regions.items;
	size_t first = proc_space_first_ending_after(space, region.start);
	size_t after = first;
	while (after < count && regions[after].start < region.end)
		after++;

	/*
	 * The regions from `first` up to `after` overlap the new one. They are replaced by it, and
	 * by their parts that extend beyond it on either side.
	 */
	struct proc_region pieces[3];
	size_t piece_count = 0;
	if (first < after && regions[first].start < region.start) {
		pieces[piece_count] = regions[first];
		pieces[piece_count++].end = region.start;
	}
	pieces[piece_count++] = region;
	if (first < after && regions[after - 1].end > region.end) {
		pieces[piece_count] = regions[after - 1];
		pieces[piece_count++].start = region.end;
	}
	for (size_t at = 0; at < piece_count; at++)
		pieces[at].backing->users++;
	for (size_t at = first; at < after; at++)
		proc_backing_drop(regions[at].backing);

	memmove(regions + first + piece_count, regions + after, (count - after) * sizeof(*regions));
	memcpy(regions + first, pieces, piece_count * sizeof(*regions));
	space->regions.count = count - (after - first) + piece_count;
	space->generation++;
	return 0;
}

const struct proc_region *proc_space_search(struct proc_space *space, uint64_t address)
{
	const struct proc_region *regions = space->regions.items;
	size_t at = proc_space_first_ending_after(space, address);
	if (at == space->regions.count || regions[at].start > address)
		return NULL;
	space->last_found = at;
	return &regions[at];
}

int proc_space_copy(struct proc_space *copy, const struct proc_space *original)
{
	TRY(vector_reserve(&copy->regions, original->regions.count));
	vector_for_each(region, &original->regions) {
		region->backing->users++;
		copy->regions.items[copy->regions.count++] = *region;
	}
	return 0;
}

void proc_space_deinit(struct proc_space *space)
{
	vector_for_each(region, &space->regions)
		proc_backing_drop(region->backing);
	vector_deinit(&space->regions);
	space->generation++;
}
