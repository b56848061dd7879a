#include "lib/pack/filter.h"

#include "lib/pack/definer.h"
#include "profile/share.h"

enum estimate_part {
	PART_WAIT = 1 << 0,
	PART_WAKER = 1 << 1,
};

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

struct judge {
	struct copy_filter *filter;
	struct error *error;
	struct replay_position at;
	/* By thread: the verdict on its latest interval, which the next may still change. */
	VECTOR(struct verdict) pending;
};

static void judge_deinit(struct judge *judge)
{
	vector_deinit(&judge->pending);
}

static int take_sample(void *context, const struct replay_sample *sample)
{
	struct copy_filter *filter = ((struct judge *)context)->filter;
	filter->keeps_some |= copy_filter_keeps_sample(filter, sample);
	return 0;
}

/* A wait that is simply hidden needs no verdict, since the copier hides those that have none. */
static int deliver(const struct judge *judge, const struct verdict *verdict)
{
	if (!verdict->span)
		return 0;
	struct copy_filter *filter = judge->filter;
	const struct profile *profile = filter->profile;
	struct time_window window = selection_window(
		profile->selection, &profile->recording->spans.items[verdict->span - 1]);
	bool keeps_any = verdict->keeps_wait || verdict->origin != WAIT_AT_SWITCH ||
			 verdict->waker != WAKER_AS_WAIT;
	if (verdict->start != window.from && verdict->end != window.to &&
	    !(filter->filters_waits && keeps_any))
		return 0;
	return sorter_add(&filter->verdicts.ahead, verdict, judge->error);
}

static int take_interval(void *context, const struct sched_interval *interval)
{
	struct judge *judge = context;
	struct copy_filter *filter = judge->filter;
	struct verdict *verdict = &judge->pending.items[interval->thread];
	bool is_kept = keeps_wait(filter, interval);
	filter->keeps_some |= is_kept;
	if (is_kept && interval->cause == SCHED_WOKEN && interval->start == verdict->end) {
		verdict->keeps_wait = true;
		if (verdict->waker == WAKER_DONOR_HIDDEN)
			verdict->waker = WAKER_DONOR_KEPT;
	}
	TRY(deliver(judge, verdict));
	*verdict = (struct verdict){
		.start = interval->start,
		.end = interval->end,
		.span = judge->at.span,
		.thread = interval->thread,
		.stack = interval->stack,
		.state = (uint8_t)interval->state,
		.origin = (uint8_t)interval->origin,
		.keeps_wait = is_kept || is_needed_for_estimate(filter, interval),
	};
	if (interval->waker.stack && share_waker_stratum(interval))
		verdict->waker =
			is_kept || is_in_kept_estimate(filter, interval->waker.stack, PART_WAKER)
				? WAKER_DONOR_KEPT
				: WAKER_DONOR_HIDDEN;
	return 0;
}

static int pass_verdicts(struct copy_filter *filter, struct error *error)
{
	size_t thread_count = filter->profile->threads.count;
	CLEANUP(judge_deinit) struct judge judge = {.filter = filter, .error = error};
	TRY(vector_resize(&judge.pending, thread_count));
	TRY(verdicts_init(&filter->verdicts, thread_count));
	const struct timeline_consumer consumer = {&judge, take_sample, take_interval,
						   .position = &judge.at};
	TRY(timeline_replay(filter->profile, &consumer, error));
	vector_for_each(verdict, &judge.pending)
		TRY(deliver(&judge, verdict));
	return sorter_rewind(&filter->verdicts.ahead, error);
}

int copy_filter_prepare(struct copy_filter *filter, struct error *error)
{
	const struct profile *profile = filter->profile;
	const struct selection *selection = profile->selection;
	filter->keeps_all = selection_is_everything(selection);
	filter->keeps_some =
		filter->keeps_all || (profile->reading_count && !selection_is_by_task(selection));
	filter->filters_waits = selection->comms.count || selection->cpus.cpus.count ||
				selection->min_wait || selection->states ||
				selection->greps.count || selection->excludes.count;
	if (filter->keeps_all)
		return 0;
	TRY(profile_matcher_init(&filter->matcher, profile));
	TRY(find_kept_estimates(filter));
	return pass_verdicts(filter, error);
}

void copy_filter_deinit(struct copy_filter *filter)
{
	profile_matcher_deinit(&filter->matcher);
	verdicts_deinit(&filter->verdicts);
	vector_deinit(&filter->estimates);
}

bool copy_filter_hide_wait(const struct copy_filter *filter, uint32_t thread, uint64_t time,
			   struct event_wait *wait)
{
	if (!filter->filters_waits)
		return false;
	const struct verdict *found = verdicts_find(&filter->verdicts, thread, time);
	if (found && found->keeps_wait)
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
	const struct verdict *sleep = verdicts_find(&filter->verdicts, thread, time - 1);
	if (sleep && sleep->waker != WAKER_AS_WAIT) {
		if (sleep->waker == WAKER_DONOR_HIDDEN)
			wake->stack = STACK_FILTERED;
	} else if (copy_filter_hide_wait(filter, thread, time - 1, &(struct event_wait){0})) {
		wake->tid = wake->stack = 0;
	}
}
