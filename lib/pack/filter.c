#include "lib/pack/filter.h"

#include "lib/pack/definer.h"
#include "profile/share.h"

enum estimate_part {
	PART_WAIT = 1 << 0,
	PART_WAKER = 1 << 1,
};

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

/* The waits of a storm are filtered by the stacks that they borrow, which only the sums have. */
static int find_kept_estimates(struct copy_filter *filter)
{
	TRY(vector_resize(&filter->estimates, filter->profile->stack_count + 1));
	vector_for_each(entry, &filter->profile->entries) {
		if (!(entry->estimated || entry->waker_estimated) ||
		    !profile_matcher_keeps(&filter->matcher, entry->thread, entry->state,
					   entry->stack,
					   filter->with_wakers ? entry->waker.stack : 0))
			continue;
		filter->keeps_some = true;
		filter->estimates.items[entry->stack] |= PART_WAIT;
		filter->estimates.items[entry->waker.stack] |= PART_WAKER;
	}
	return 0;
}

static bool is_in_kept_estimate(const struct copy_filter *filter, uint32_t stack,
				enum estimate_part part)
{
	return stack < filter->estimates.count && (filter->estimates.items[stack] & part);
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
	TRY(find_kept_estimates(filter));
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
	vector_deinit(&filter->estimates);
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

static bool keeps_wait_or_queueing(const struct copy_filter *filter,
				   const struct sched_interval *wait)
{
	if (keeps_wait(filter, wait))
		return true;
	const struct sched_interval *next = copy_filter_interval(filter, wait->thread, wait->end);
	return next && next->cause == SCHED_WOKEN && keeps_wait(filter, next);
}

/* A reader gives a subsampled wait the stacks of donors, and filters it by those. */
static bool is_needed_for_estimate(const struct copy_filter *filter,
				   const struct sched_interval *wait)
{
	uint32_t states = filter->profile->selection->states;
	bool state_passes = !states || (states & 1U << wait->state);
	if (share_stratum(wait) && !wait->stack)
		return state_passes || wait->state == TASK_BLOCKED;
	/* Its own stack may pass only together with a waker's stack that it has yet to borrow. */
	return filter->with_wakers && state_passes &&
	       (share_stratum(wait) || share_waker_stratum(wait)) &&
	       is_in_kept_estimate(filter, wait->stack, PART_WAIT);
}

bool copy_filter_hide_wait(const struct copy_filter *filter, uint32_t thread, uint64_t time,
			   struct event_wait *wait)
{
	if (!filter->filters_waits)
		return false;
	const struct sched_interval *found = copy_filter_interval(filter, thread, time);
	if (found &&
	    (keeps_wait_or_queueing(filter, found) || is_needed_for_estimate(filter, found)))
		return false;
	/* A hidden donor stays a donor, so that the waits that borrow from it are hidden too. */
	if (!found || !wait->stack)
		wait->origin = WAIT_AT_SWITCH;
	wait->stack = STACK_FILTERED;
	return true;
}

void copy_filter_hide_waker(const struct copy_filter *filter, uint32_t thread, uint64_t time,
			    struct event_wake *wake)
{
	if (!filter->filters_waits)
		return;
	const struct sched_interval *sleep = copy_filter_interval(filter, thread, time - 1);
	if (sleep && sleep->waker.stack && share_waker_stratum(sleep)) {
		if (!keeps_wait_or_queueing(filter, sleep) &&
		    !is_in_kept_estimate(filter, sleep->waker.stack, PART_WAKER))
			wake->stack = STACK_FILTERED;
	} else if (copy_filter_hide_wait(filter, thread, time - 1, &(struct event_wait){0})) {
		wake->tid = wake->stack = 0;
	}
}
