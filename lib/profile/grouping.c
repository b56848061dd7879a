#include "lib/profile/grouping.h"

#include "base/divider.h"

static int start_total(struct grouping *grouping, const struct recording *recording,
		       const struct profile_entry *sample, struct sum *total)
{
	uint32_t pid = recording->threads.items[sample->thread].pid;
	const uint32_t *known = id_map_find(&grouping->first_threads, pid);
	uint32_t first = known ? *known : sample->thread;
	*total = (struct sum){.entry = *sample, .part = SUM_THREAD_TOTAL, .first_thread = first};
	total->entry.stack = 0;
	return known ? 0 : id_map_set(&grouping->first_threads, pid, first);
}

int grouping_split(struct grouping *grouping, const struct recording *recording, struct sums *sums,
		   struct sum *sample)
{
	struct profile_entry *entry = &sample->entry;
	if (entry->thread >= grouping->totals.count)
		TRY(vector_resize(&grouping->totals, recording->threads.count));
	struct sum *total = &grouping->totals.items[entry->thread];
	if (total->entry.comm == entry->comm && total->entry.source == entry->source) {
		total->entry.count = add_saturating(total->entry.count, entry->count);
		total->entry.period = add_saturating(total->entry.period, entry->period);
		total->entry.ns = add_saturating(total->entry.ns, entry->ns);
	} else {
		if (total->part == SUM_THREAD_TOTAL)
			TRY(sums_add(sums, total, NULL));
		TRY(start_total(grouping, recording, entry, total));
	}
	sample->part = SUM_PROCESS_STACK;
	entry->thread = total->first_thread;
	entry->on_cpu = false;
	return 0;
}

int grouping_flush(struct grouping *grouping, struct sums *sums)
{
	vector_for_each(total, &grouping->totals)
		if (total->part == SUM_THREAD_TOTAL)
			TRY(sums_add(sums, total, NULL));
	grouping->totals.count = 0;
	return 0;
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
	vector_deinit(&grouping->totals);
}
