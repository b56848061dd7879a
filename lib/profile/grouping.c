#include "lib/profile/grouping.h"

int grouping_split(struct grouping *grouping, const struct recording *recording, struct sum *sample,
		   struct sum *total)
{
	struct profile_entry *entry = &sample->entry;
	*total = (struct sum){.entry = *entry, .part = SUM_THREAD_TOTAL};
	total->entry.stack = 0;
	sample->part = SUM_PROCESS_STACK;
	entry->on_cpu = false;

	uint32_t pid = recording->threads.items[entry->thread].pid;
	const uint32_t *first = id_map_find(&grouping->first_threads, pid);
	if (!first)
		return id_map_set(&grouping->first_threads, pid, entry->thread);
	entry->thread = *first;
	return 0;
}

void grouping_finish(struct sums *sums)
{
	vector_for_each(sum, &sums->all) {
		struct profile_entry *entry = &sum->entry;
		if (sum->part == SUM_PROCESS_STACK)
			entry->on_cpu = true;
		else if (sum->part == SUM_THREAD_TOTAL && entry->kind == ENTRY_SAMPLES)
			entry->count = entry->period = entry->ns = 0;
	}
}

void grouping_deinit(struct grouping *grouping)
{
	id_map_deinit(&grouping->first_threads);
}
