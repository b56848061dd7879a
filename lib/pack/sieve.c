#include "lib/pack/sieve.h"

#include "lib/pack/definer.h"
#include "lib/profile/share/share.h"

static int compare_intervals(const void *first, const void *second)
{
	const struct sched_interval *a = first;
	const struct sched_interval *b = second;
	return a->thread != b->thread ? COMPARE(a->thread, b->thread) : COMPARE(a->start, b->start);
}

int sieve_init(struct sieve *sieve, struct profile *profile)
{
	const struct selection *filter = &profile->options->filter;
	sieve->profile = profile;
	sieve->filters = profile->options->keep_timeline;
	sieve->filters_waits = filter->comms.count || filter->cpus.cpus.count || filter->min_wait ||
			       filter->states || filter->greps.count || filter->excludes.count;
	vector_sort(&profile->intervals, compare_intervals);
	return profile_matcher_init(&sieve->matcher, profile);
}

void sieve_deinit(struct sieve *sieve)
{
	profile_matcher_deinit(&sieve->matcher);
}

bool sieve_keeps_thread(const struct sieve *sieve, uint32_t index)
{
	const struct profile_thread *thread = &sieve->profile->threads.items[index];
	return !sieve->filters ||
	       (thread->selected && !(thread->idle && sieve->profile->options->filter.no_idle));
}

bool sieve_keeps_sample(const struct sieve *sieve, const struct profile_sample *sample)
{
	return profile_matcher_keeps(&sieve->matcher, sample->thread, TASK_RUNNING, sample->stack,
				     0);
}

static bool keeps_wait(const struct sieve *sieve, const struct sched_interval *wait)
{
	bool with_wakers = sieve->profile->options->query.weight == WEIGHT_WAKERS;
	return sched_is_wait(wait->state) &&
	       profile_matcher_keeps(&sieve->matcher, wait->thread, wait->state, wait->stack,
				     with_wakers ? wait->waker.stack : 0);
}

bool sieve_keeps_anything(const struct sieve *sieve)
{
	vector_for_each(sample, &sieve->profile->samples)
		if (sieve_keeps_sample(sieve, sample))
			return true;
	vector_for_each(interval, &sieve->profile->intervals)
		if (keeps_wait(sieve, interval))
			return true;
	return !sieve->filters || (sieve->profile->readings.count &&
				   !selection_is_by_task(&sieve->profile->options->filter));
}

const struct sched_interval *sieve_interval(const struct sieve *sieve, uint32_t thread,
					    uint64_t time)
{
	const struct sched_interval *all = sieve->profile->intervals.items;
	const struct sched_interval key = {.thread = thread, .start = time};
	size_t low = 0;
	for (size_t high = sieve->profile->intervals.count; low < high;) {
		size_t middle = low + (high - low) / 2;
		if (compare_intervals(&all[middle], &key) <= 0)
			low = middle + 1;
		else
			high = middle;
	}
	return low && all[low - 1].thread == thread && time < all[low - 1].end ? &all[low - 1]
									       : NULL;
}

/* A thinned wait with no stack will be given another's, and kept or not according to that. */
static bool will_borrow(const struct sieve *sieve, const struct sched_interval *wait)
{
	uint32_t states = sieve->profile->options->filter.states;
	return share_stratum(wait) && !wait->stack &&
	       (!states || wait->state == TASK_BLOCKED || (states & 1U << wait->state));
}

bool sieve_hide_wait(const struct sieve *sieve, uint32_t thread, uint64_t time,
		     struct event_wait *wait)
{
	if (!sieve->filters_waits)
		return false;
	const struct sched_interval *found = sieve_interval(sieve, thread, time);
	if (found && (keeps_wait(sieve, found) || will_borrow(sieve, found)))
		return false;
	const struct sched_interval *next =
		found ? sieve_interval(sieve, thread, found->end) : NULL;
	if (next && next->cause == SCHED_WOKEN && keeps_wait(sieve, next))
		return false;
	/* Only a drawn wait may go on standing for the others. */
	if (!found || !wait->stack)
		wait->origin = WAIT_AT_SWITCH;
	wait->stack = STACK_FILTERED;
	return true;
}
