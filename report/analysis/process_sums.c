#include "report/analysis/process_sums.h"

#include "base/hash_index.h"

/* Names are interned. `place` gets the index of the sum. */
static int add_process(struct process_sums *sums, struct hash_index *index,
		       const struct process *process, uint32_t parent, uint32_t *place)
{
	uint64_t hash = hash_pair(parent, (uintptr_t)process->command->comm);
	*place = (uint32_t)sums->all.count;
	hash_index_for_each(probe, index, hash)
		if (sums->all.items[probe.id].parent == parent &&
		    sums->all.items[probe.id].heaviest->command->comm == process->command->comm)
			*place = probe.id;
	if (*place == sums->all.count) {
		uint32_t depth = parent == PROFILE_NONE ? 0 : process->depth;
		TRY(vector_append(&sums->all,
				  (struct process_sum){process, .parent = parent, .depth = depth}));
		TRY(hash_index_add(index, hash, *place));
	}
	struct process_sum *sum = &sums->all.items[*place];
	if (process_times_weight(&process->times) > process_times_weight(&sum->heaviest->times))
		sum->heaviest = process;
	sum->count++;
	process_times_add(&sum->times, &process->times);
	sum->tree_weight = process_times_weight(&sum->times);
	sums->count = sums->all.count;
	return 0;
}

/* A parent comes before its children, since it is no lighter and is less deep. */
static int compare_heaviest_first(const void *first, const void *second)
{
	const struct process_sum *a = first, *b = second;
	if (a->tree_weight != b->tree_weight)
		return COMPARE(b->tree_weight, a->tree_weight);
	if (a->depth != b->depth)
		return COMPARE(a->depth, b->depth);
	return a->times.wall != b->times.wall ? COMPARE(b->times.wall, a->times.wall)
					      : COMPARE(a->heaviest, b->heaviest);
}

int process_sums_by_name(struct process_sums *sums, const struct processes *processes, size_t limit)
{
	CLEANUP(hash_index_deinit) struct hash_index index = {0};
	uint32_t place;
	vector_for_each(process, &processes->all)
		TRY(add_process(sums, &index, process, PROFILE_NONE, &place));
	vector_sort(&sums->all, compare_heaviest_first);
	sums->all.count = MIN(sums->all.count, limit);
	return 0;
}

struct branch {
	struct process_sum sum; /* first, so that branches sort as sums do */
	uint32_t id;		/* its index before sorting, as in `parent` */
};

/* Where a branch's rows go in the list. */
struct room {
	uint32_t size;
	uint32_t place;
	uint32_t next; /* the place of its next child */
};

/* Replaces the sums with the first `count` of the sorted branches, in the order of the tree. */
static int lay_out(struct process_sums *sums, const struct branch *branches, size_t count)
{
	AUTO_FREE struct room *rooms = calloc(sums->all.count + 1, sizeof(*rooms));
	if (!rooms)
		return -ENOMEM;
	struct room *root = &rooms[sums->all.count];
	for (size_t i = count; i--;) {
		uint32_t parent = branches[i].sum.parent;
		(parent == PROFILE_NONE ? root : &rooms[parent])->size +=
			++rooms[branches[i].id].size;
	}
	for (size_t i = 0; i < count; i++) {
		struct process_sum sum = branches[i].sum;
		struct room *parent = sum.parent == PROFILE_NONE ? root : &rooms[sum.parent];
		struct room *room = &rooms[branches[i].id];
		room->place = parent->next;
		room->next = room->place + 1;
		parent->next += room->size;
		sum.parent = parent == root ? PROFILE_NONE : parent->place;
		sums->all.items[room->place] = sum;
	}
	sums->all.count = count;
	return 0;
}

int process_sums_by_ancestry(struct process_sums *sums, const struct processes *processes,
			     size_t limit)
{
	CLEANUP(hash_index_deinit) struct hash_index index = {0};
	AUTO_VECTOR id_list places = {0};
	TRY(vector_resize(&places, processes->all.count));
	for (size_t i = 0; i < places.count; i++) {
		const struct process *process = &processes->all.items[i];
		uint32_t parent = process->parent == PROFILE_NONE ? PROFILE_NONE
								  : places.items[process->parent];
		TRY(add_process(sums, &index, process, parent, &places.items[i]));
	}
	AUTO_VECTOR VECTOR(struct branch) branches = {0};
	for (uint32_t id = (uint32_t)sums->all.count; id--;) {
		const struct process_sum *sum = &sums->all.items[id];
		if (sum->parent != PROFILE_NONE)
			sums->all.items[sum->parent].tree_weight = add_saturating(
				sums->all.items[sum->parent].tree_weight, sum->tree_weight);
		TRY(vector_append(&branches, (struct branch){*sum, id}));
	}
	vector_sort(&branches, compare_heaviest_first);
	return lay_out(sums, branches.items, MIN(branches.count, limit));
}
