#include "lib/profile/grouping.h"

#include "base/divider.h"

int grouping_split(struct grouping *grouping, const struct recording *recording, struct sum *sample,
		   struct sum *total)
{
	struct profile_entry *entry = &sample->entry;
	uint32_t pid = recording->threads.items[entry->thread].pid;
	const uint32_t *known = id_map_find(&grouping->first_threads, pid);
	uint32_t first = known ? *known : entry->thread;

	*total = (struct sum){.entry = *entry, .part = SUM_THREAD_TOTAL, .first_thread = first};
	total->entry.stack = 0;
	sample->part = SUM_PROCESS_STACK;
	entry->thread = first;
	entry->on_cpu = false;
	return known ? 0 : id_map_set(&grouping->first_threads, pid, first);
}

int grouping_finish(struct sums *sums, const struct profile *profile)
{
	AUTO_FREE struct divider *by_first_thread =
		calloc(profile->threads.count + 1, sizeof(*by_first_thread));
	if (!by_first_thread)
		return -ENOMEM;
	vector_for_each(sum, &sums->all) {
		struct profile_entry *total = &sum->entry;
		if (sum->part != SUM_THREAD_TOTAL || total->kind != ENTRY_SAMPLES)
			continue;
		struct divider *process = &by_first_thread[sum->first_thread];
		process->amount = add_saturating(process->amount, total->ns);
		process->whole = add_saturating(process->whole, total->period);
		total->count = total->period = total->ns = 0;
	}
	vector_for_each(sum, &sums->all) {
		struct profile_entry *entry = &sum->entry;
		if (sum->part != SUM_PROCESS_STACK)
			continue;
		entry->ns = divider_next(&by_first_thread[entry->thread], entry->period);
		entry->on_cpu = true;
	}
	return 0;
}

void grouping_deinit(struct grouping *grouping)
{
	id_map_deinit(&grouping->first_threads);
}
