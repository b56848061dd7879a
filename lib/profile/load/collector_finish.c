#include "base/units.h"
#include "lib/profile/load/collector.h"
#include "lib/profile/load/trim.h"
#include "lib/profile/share/share.h"

/* The kernel's own total shows whether a thread also ran where nobody watched. */
static bool surely_stayed(const struct thread_facts *facts)
{
	uint64_t slack = facts->life / 100 + NS_PER_MS;
	return facts->kernel_span && facts->kernel_span >= facts->life - facts->life / 10 &&
	       facts->kernel_running <= add_saturating(facts->running, slack);
}

/* Under record -C, time on another CPU looks just like a wait. */
static int doubt_unwatched_waits(struct collector *collector)
{
	const struct sched_waker nobody = {.thread = SCHED_NO_THREAD};
	bool doubted = false;
	vector_for_each(facts, &collector->facts) {
		facts->may_have_left &= !surely_stayed(facts);
		doubted |= facts->may_have_left;
	}
	if (!doubted)
		return 0;
	vector_for_each(sum, &collector->sums.all) {
		struct profile_entry *entry = &sum->entry;
		if (entry->kind != ENTRY_WAITS ||
		    !collector->facts.items[entry->thread].may_have_left)
			continue;
		collector->profile->has_unwatched_time = true;
		entry->state = TASK_UNKNOWN;
		entry->stack = 0;
		entry->waker = nobody;
		entry->waker_comm = "";
		sum->stratum = 0;
	}
	vector_for_each(interval, &collector->profile->intervals) {
		if (!sched_is_wait(interval->state) ||
		    !collector->facts.items[interval->thread].may_have_left)
			continue;
		interval->state = TASK_UNKNOWN;
		interval->cause = SCHED_FOUND;
		interval->stack = 0;
		interval->waker = nobody;
	}
	return sums_merge(&collector->sums);
}

static void total_threads(struct profile *profile, const struct sums *sums)
{
	vector_for_each(sum, &sums->all) {
		const struct profile_entry *entry = &sum->entry;
		if (entry->thread == SCHED_NO_THREAD)
			continue;
		struct profile_thread *thread = &profile->threads.items[entry->thread];
		if (entry->kind != ENTRY_SAMPLES) {
			thread->time[entry->state] =
				add_saturating(thread->time[entry->state], entry->ns);
		} else if (entry->on_cpu) {
			thread->samples = add_saturating(thread->samples, entry->count);
			if (profile->sources.items[entry->source].is.unit == UNIT_NANOSECONDS)
				thread->sampled_ns =
					add_saturating(thread->sampled_ns, entry->period);
		}
	}
}

/* Waiting for a disk is work too. */
static uint64_t work_of(const struct profile_thread *thread)
{
	return add_saturating(MAX(thread->time[TASK_RUNNING], thread->sampled_ns),
			      thread->time[TASK_UNINTERRUPTIBLE]);
}

static void mark_idle_threads(struct profile *profile)
{
	uint64_t busiest = 0;
	vector_for_each(thread, &profile->threads)
		busiest = MAX(busiest, work_of(thread));
	vector_for_each(thread, &profile->threads) {
		uint64_t life = profile_thread_life(thread);
		if (!life)
			life = profile->duration;
		thread->idle = thread->selected && work_of(thread) < life / 100 &&
			       work_of(thread) < busiest / 10 &&
			       thread->time[TASK_RUNNABLE] < life / 2;
	}
}

/* Pooled samples are in sums with no thread. What a thread's own sum still adds is its time. */
static void empty_pooled_sums(struct collector *collector)
{
	vector_for_each(sum, &collector->sums.all) {
		struct profile_entry *entry = &sum->entry;
		if (entry->kind != ENTRY_SAMPLES || entry->thread == SCHED_NO_THREAD ||
		    !collector_pools(collector, entry->source))
			continue;
		entry->kind = ENTRY_UNSAMPLED;
		entry->count = entry->period = 0;
	}
}

static int hand_over(struct profile *profile, struct sums *sums)
{
	TRY(vector_reserve(&profile->entries, sums->all.count));
	vector_for_each(sum, &sums->all)
		if (sum->entry.count | sum->entry.period | sum->entry.ns)
			TRY(vector_append(&profile->entries, sum->entry));
	vector_for_each(value, &sums->values)
		TRY(vector_append(&profile->values, *value));
	sums_deinit(sums);
	return 0;
}

int collector_finish(struct collector *collector, struct error *error)
{
	struct profile *profile = collector->profile;
	TRY(jit_epochs_finish(&collector->jit, error));
	TRY(trim_wait_stacks(profile, collector->jit.symbolizer, &collector->sums, error));
	TRY(doubt_unwatched_waits(collector));
	TRY(share_subsampled_waits(&collector->sums));
	total_threads(profile, &collector->sums);
	mark_idle_threads(profile);
	TRY(share_running_time(&collector->sums, profile));
	empty_pooled_sums(collector);
	return hand_over(profile, &collector->sums);
}
