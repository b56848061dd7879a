/* Makes a profile: collects sums, refines their stacks, shares out time, and names the frames. */
#include "lib/profile/collector.h"
#include "lib/profile/cost.h"
#include "lib/profile/grouping.h"
#include "lib/profile/labels.h"
#include "lib/profile/refiner.h"
#include "lib/profile/share/share.h"
#include "lib/profile/waits/exits.h"
#include "lib/profile/waits/idle.h"
#include "profile/python.h"

static int compare_spans(const void *first, const void *second)
{
	const struct recording_span *a = first;
	const struct recording_span *b = second;
	return a->recorder != b->recorder ? COMPARE(a->recorder, b->recorder)
					  : COMPARE(a->start, b->start);
}

static int measure_time(struct profile *profile)
{
	AUTO_VECTOR VECTOR(struct recording_span) parts = {0};
	vector_for_each(span, &profile->recording->spans) {
		struct time_window window = selection_window(profile->selection, span);
		struct recording_span part = {span->recorder, span->origin,
					      MAX(span->start, window.from),
					      MIN(span->end, window.to)};
		profile->unfiltered_duration =
			add_saturating(profile->unfiltered_duration, span->end - span->start);
		if (part.start > part.end)
			continue;
		profile->start = profile->end ? MIN(profile->start, part.start) : part.start;
		profile->end = MAX(profile->end, part.end);
		profile->duration = add_saturating(profile->duration, part.end - part.start);
		TRY(vector_append(&parts, part));
	}
	/* A file and its copy have time in common, and so may two dumps of a flight recorder. */
	if (profile->recording->inputs.count < 2)
		return 0;
	vector_sort(&parts, compare_spans);
	struct recording_span covered = {0};
	vector_for_each(part, &parts) {
		if (part->recorder != covered.recorder)
			covered = (struct recording_span){.recorder = part->recorder};
		if (part->start < covered.end)
			profile->repeated_duration =
				add_saturating(profile->repeated_duration,
					       MIN(part->end, covered.end) - part->start);
		covered.end = MAX(covered.end, part->end);
	}
	return 0;
}

/* Adds to `weightless` each stack that the timeline shows although its sum may be dropped. */
static int refine_sum(struct profile *profile, struct sum *sum, id_list *weightless,
		      struct error *error)
{
	struct refiner *refiner = profile->refiner;
	struct profile_entry *entry = &sum->entry;
	if (entry->kind == ENTRY_SAMPLES) {
		TRY(jit_dates_apply(&refiner->dates, &entry->stack, sum->when, error));
		return entry->count || entry->period ? 0 : vector_append(weightless, entry->stack);
	}
	TRY(refine_wait(refiner, &entry->stack, &entry->waker, sum->when, error));
	/* Running time has a waker only after a loss, and most of it will move to the samples. */
	if (entry->kind != ENTRY_WAITS && entry->waker.stack)
		return vector_append(weightless, entry->waker.stack);
	if (entry->kind == ENTRY_WAITS && profile->threads.items[entry->thread].unwatched) {
		profile->has_unwatched_time = true;
		entry->state = TASK_UNKNOWN;
		entry->stack = 0;
		entry->waker = (struct sched_waker){.thread = SCHED_NO_THREAD};
		entry->waker_comm = "";
		sum->stratum = sum->waker_stratum = 0;
	}
	return 0;
}

static int refine_sums(struct profile *profile, struct sums *sums, id_list *weightless,
		       struct error *error)
{
	TRY(jit_dates_update(&profile->refiner->dates));
	bool has_exits = false;
	vector_for_each(sum, &sums->all) {
		TRY(refine_sum(profile, sum, weightless, error));
		sum->epoch = 0;
		has_exits |= sum->entry.waker.exit != 0;
	}
	vector_for_each(wake, &profile->wakes)
		TRY(refine_wait(profile->refiner, &wake->stack, &(struct sched_waker){0},
				wake->time, error));
	vector_for_each(wait, &profile->fd_waits)
		TRY(refine_wait(profile->refiner, &wait->stack, &(struct sched_waker){0},
				wait->time, error));
	if (has_exits)
		TRY(exits_define_stacks(profile, error));
	profile->stack_count = (uint32_t)profile->recording->stacks.stacks.count;
	return sums_merge(sums);
}

static void total_threads(struct profile *profile, const struct sums *sums)
{
	vector_for_each(sum, &sums->all) {
		const struct profile_entry *entry = &sum->entry;
		struct profile_thread *thread = &profile->threads.items[entry->thread];
		if (entry->kind != ENTRY_SAMPLES) {
			thread->time[entry->state] =
				add_saturating(thread->time[entry->state], entry->ns);
		} else if (entry->on_cpu) {
			thread->samples = add_saturating(thread->samples, entry->count);
			thread->period =
				add_saturating(thread->period, entry->period ?: entry->count);
			if (profile->sources.items[entry->source].is.unit == UNIT_NANOSECONDS)
				thread->sampled_ns =
					add_saturating(thread->sampled_ns, entry->period);
		}
	}
}

static int hand_over(struct profile *profile, struct sums *sums)
{
	/* An entry is smaller than a sum, so the entries take over the sums' array. */
	struct profile_entry *entries = (struct profile_entry *)sums->all.items;
	size_t count = 0;
	vector_for_each(sum, &sums->all)
		if (sum->entry.count | sum->entry.period | sum->entry.ns)
			memmove(&entries[count++], &sum->entry, sizeof(*entries));
	profile->entries.items = entries;
	profile->entries.count = profile->entries.capacity = count;
	sums->all.items = NULL;
	vector_for_each(value, &sums->values)
		TRY(vector_append(&profile->values, *value));
	sums_deinit(sums);
	return 0;
}

int profile_aggregate(struct profile *profile, struct recording *recording,
		      const struct selection *selection, enum profile_group_by group_by,
		      struct error *error)
{
	profile->recording = recording;
	profile->selection = selection;
	profile->group_by = group_by;
	profile->naming = recording->options.naming;
	profile->refiner = refiner_create(recording);
	if (!profile->refiner)
		return -ENOMEM;
	CLEANUP(sums_deinit) struct sums sums = {0};
	AUTO_VECTOR id_list weightless = {0};
	TRY(collect(profile, &sums, error));
	TRY(measure_time(profile));
	TRY(refine_sums(profile, &sums, &weightless, error));
	TRY(share_subsampled_waits(&sums));
	TRY(share_subsampled_wakers(&sums, recording->filtered_stack));
	total_threads(profile, &sums);
	TRY(share_running_time(&sums, profile));
	TRY(grouping_finish(&sums, profile));
	TRY(hand_over(profile, &sums));
	TRY(labels_name_frames(profile, &weightless));
	TRY(python_mark_labels(profile));
	TRY(exits_settle_entries(profile));
	TRY(cost_check(profile, error));
	/* The run waited for all that is on its critical path, so none of that is idle. */
	return profile->path ? 0 : idle_mark_threads(profile);
}
