#include "lib/profile/stand_ins.h"

#include "profile/share.h"

static void replace_empty_event(struct sums *sums, const struct profile *profile)
{
	const struct recording *recording = profile->recording;
	uint32_t chosen = recording->inputs.items[0].on_cpu_source;
	bool period_is_time = !recording->has_switches &&
			      profile->sources.items[chosen].is.unit == UNIT_NANOSECONDS;
	vector_for_each(sum, &sums->all) {
		struct profile_entry *entry = &sum->entry;
		if (entry->kind == ENTRY_UNSAMPLED)
			entry->source = chosen;
		if (entry->kind != ENTRY_SAMPLES ||
		    !recording_same_event(recording, entry->source, chosen))
			continue;
		entry->on_cpu = true;
		entry->ns = period_is_time ? entry->period : 0;
	}
}

/* One sample may be the sum of many waits, so the number of waits is not known. */
static struct sum waits_of(struct sum sum, const struct profile_source *source)
{
	sum.entry.kind = ENTRY_WAITS;
	sum.entry.state = source_state_of_waits(source->is.flags) ?: TASK_BLOCKED;
	sum.entry.ns = sum.entry.period;
	sum.entry.count = sum.entry.period = sum.entry.value_count = 0;
	return sum;
}

static struct sum running_time_of(struct sum sum, const struct profile_source *source)
{
	struct profile_entry *entry = &sum.entry;
	if (source->is.unit == UNIT_NANOSECONDS)
		entry->ns = entry->period;
	else if (__builtin_mul_overflow(entry->count, share_sample_time(source), &entry->ns))
		entry->ns = UINT64_MAX;
	entry->kind = ENTRY_UNSAMPLED;
	entry->count = entry->period = entry->stack = entry->value_count = 0;
	return sum;
}

static int add_times(struct sums *sums, const struct profile *profile)
{
	const struct recording *recording = profile->recording;
	for (size_t i = 0, count = sums->all.count; i < count; i++) {
		struct sum sum = sums->all.items[i];
		if (sum.entry.kind != ENTRY_SAMPLES)
			continue;
		const struct profile_source *source = &profile->sources.items[sum.entry.source];
		if (recording->sources.items[sum.entry.source].is_off_cpu) {
			TRY(vector_append(&sums->all, waits_of(sum, source)));
		} else if (sum.entry.on_cpu && source_tracks_running(&source->is)) {
			sum = running_time_of(sum, source);
			sum.entry.source = recording->sources.items[sum.entry.source].event;
			TRY(vector_append(&sums->all, sum));
		}
	}
	return 0;
}

int stand_ins_apply(struct sums *sums, const struct profile *profile)
{
	if (profile->recording->on_cpu_was_replaced)
		replace_empty_event(sums, profile);
	return recording_waits_are_samples(profile->recording) ? add_times(sums, profile) : 0;
}
