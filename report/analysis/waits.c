#include "report/analysis/waits.h"

struct wait_replay {
	int (*take)(void *context, const struct wait *wait);
	void *context;
	/* By thread: a sleep that is held until the next wait shows whether a queue followed. */
	struct wait *sleeps;
};

static int release(const struct wait_replay *replay, struct wait *sleep)
{
	if (!wait_length(sleep))
		return 0;
	TRY(replay->take(replay->context, sleep));
	*sleep = (struct wait){0};
	return 0;
}

static int take_interval(void *context, const struct sched_interval *interval)
{
	const struct wait_replay *replay = context;
	struct wait *sleep = &replay->sleeps[interval->thread];
	if (!sched_is_wait(interval->state))
		return 0;
	if (interval->cause == SCHED_WOKEN && wait_length(sleep) &&
	    interval->start == sleep->interval.end)
		sleep->queued = interval->end - interval->start;
	TRY(release(replay, sleep));
	if (interval->state == TASK_RUNNABLE || interval->waker.kind == SCHED_WAKER_UNSEEN)
		return replay->take(replay->context, &(struct wait){*interval, 0});
	sleep->interval = *interval;
	return 0;
}

int waits_replay(const struct profile *profile, int (*take)(void *context, const struct wait *wait),
		 void *context, struct error *error)
{
	AUTO_FREE struct wait *sleeps = calloc(profile->threads.count + 1, sizeof(*sleeps));
	if (!sleeps)
		return -ENOMEM;
	struct wait_replay replay = {take, context, sleeps};
	TRY(timeline_replay(
		profile, &(struct timeline_consumer){&replay, .interval = take_interval}, error));
	for (size_t thread = 0; thread < profile->threads.count; thread++)
		TRY(release(&replay, &sleeps[thread]));
	return 0;
}
