#include "lib/pack/filter.h"

#include "lib/pack/definer.h"
#include "profile/share.h"

static int compare_intervals(const void *first, const void *second)
{
	const struct sched_interval *a = first;
	const struct sched_interval *b = second;
	return a->thread != b->thread ? COMPARE(a->thread, b->thread) : COMPARE(a->start, b->start);
}

bool copy_filter_keeps_thread(const struct copy_filter *filter, uint32_t index)
{
	const struct profile_thread *thread = &filter->profile->threads.items[index];
	return filter->keeps_all || profile_shows_thread(filter->profile, thread);
}

bool copy_filter_keeps_sample(const struct copy_filter *filter, const struct replay_sample *sample)
{
	return profile_matcher_keeps(&filter->matcher, sample->thread, TASK_RUNNING, sample->stack,
				     0);
}

static bool keeps_wait(const struct copy_filter *filter, const struct sched_interval *wait)
{
	return sched_is_wait(wait->state) &&
	       profile_matcher_keeps(&filter->matcher, wait->thread, wait->state, wait->stack,
				     filter->with_wakers ? wait->waker.stack : 0);
}

static int take_sample(void *context, const struct replay_sample *sample)
{
	struct copy_filter *filter = context;
	filter->keeps_some |= copy_filter_keeps_sample(filter, sample);
	return 0;
}

static int take_interval(void *context, const struct sched_interval *interval)
{
	struct copy_filter *filter = context;
	filter->keeps_some |= keeps_wait(filter, interval);
	return vector_append(&filter->intervals, *interval);
}

int copy_filter_prepare(struct copy_filter *filter, struct error *error)
{
	const struct profile *profile = filter->profile;
	const struct selection *selection = profile->selection;
	filter->keeps_all = selection_is_everything(selection);
	filter->keeps_some =
		filter->keeps_all || (profile->readings.count && !selection_is_by_task(selection));
	filter->filters_waits = selection->comms.count || selection->cpus.cpus.count ||
				selection->min_wait || selection->states ||
				selection->greps.count || selection->excludes.count;
	if (filter->keeps_all)
		return 0;
	TRY(profile_matcher_init(&filter->matcher, profile));
	TRY(timeline_replay(
		profile,
		&(struct timeline_consumer){filter, take_sample, .interval = take_interval},
		error));
	vector_sort(&filter->intervals, compare_intervals);
	return 0;
}

void copy_filter_deinit(struct copy_filter *filter)
{
	profile_matcher_deinit(&filter->matcher);
	vector_deinit(&filter->intervals);
}

const struct sched_interval *copy_filter_interval(const struct copy_filter *filter, uint32_t thread,
						  uint64_t time)
{
	const struct sched_interval *all = filter->intervals.items;
	const struct sched_interval key = {.thread = thread, .start = time};
	size_t low = 0;
	for (size_t high = filter->intervals.count; low < high;) {
		size_t middle = low + (high - low) / 2;
		if (compare_intervals(&all[middle], &key) <= 0)
			low = middle + 1;
		else
			high = middle;
	}
	return low && all[low - 1].thread == thread && time < all[low - 1].end ? &all[low - 1]
									       : NULL;
}

/* A reader will give a subsampled wait with no stack that of a donor, and filter it by that. */
static bool will_borrow(const struct copy_filter *filter, const struct sched_interval *wait)
{
	uint32_t states = filter->profile->selection->states;
	return share_stratum(wait) && !wait->stack &&
	       (!states || wait->state == TASK_BLOCKED || (states & 1U << wait->state));
}

bool copy_filter_hide_wait(const struct copy_filter *filter, uint32_t thread, uint64_t time,
			   struct event_wait *wait)
{
	if (!filter->filters_waits)
		return false;
	const struct sched_interval *found = copy_filter_interval(filter, thread, time);
	if (found && (keeps_wait(filter, found) || will_borrow(filter, found)))
		return false;
	const struct sched_interval *next =
		found ? copy_filter_interval(filter, thread, found->end) : NULL;
	if (next && next->cause == SCHED_WOKEN && keeps_wait(filter, next))
		return false;
	/* A hidden donor stays a donor, so that the waits that borrow from it are hidden too. */
	if (!found || !wait->stack)
		wait->origin = WAIT_AT_SWITCH;
	wait->stack = STACK_FILTERED;
	return true;
}
