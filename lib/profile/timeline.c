#include "profile/timeline.h"

#include "lib/profile/refiner.h"
#include "lib/profile/waits/exits.h"
#include "profile/critical_path.h"

struct timeline {
	const struct profile *profile;
	const struct timeline_consumer *consumer;
	struct site_finder *sites;
};

static int take_sample(void *context, const struct replay_sample *recorded,
		       const struct event_sample *event UNUSED, struct error *error)
{
	const struct timeline *timeline = context;
	struct replay_sample sample = *recorded;
	TRY(jit_dates_apply(&timeline->profile->refiner->dates, &sample.stack, sample.time, error));
	return timeline->consumer->sample(timeline->consumer->context, &sample);
}

static int take_interval(void *context, const struct sched_interval *part,
			 const struct sched_interval *whole, struct error *error)
{
	const struct timeline *timeline = context;
	const struct profile *profile = timeline->profile;
	struct sched_interval interval = *part;
	if (profile->exit_stacks.certain)
		interval.waker = family_offer_exit(profile->recording, whole);
	if (profile->threads.items[interval.thread].unwatched && interval.state != TASK_RUNNING) {
		if (sched_is_wait(interval.state))
			interval.cause = SCHED_FOUND;
		interval.state = TASK_UNKNOWN;
		interval.stack = interval.fd = 0;
		interval.waker = (struct sched_waker){.thread = SCHED_NO_THREAD};
		interval.waker_subsampled = false;
	}
	TRY(refine_wait(profile->refiner, &interval.stack, &interval.waker, interval.end - 1,
			error));
	if (interval.waker.exit)
		TRY(exits_settle(timeline->sites, interval.stack, &interval.waker));
	return timeline->consumer->interval(timeline->consumer->context, &interval);
}

static int take_event(void *context, const struct replay_event *event, struct error *error)
{
	const struct timeline *timeline = context;
	return timeline->consumer->event(timeline->consumer->context, event, error);
}

int timeline_replay(const struct profile *profile, const struct timeline_consumer *consumer,
		    struct error *error)
{
	CLEANUP(site_finder_deinit) struct site_finder sites = {.profile = profile};
	const struct replay_consumer refining = {
		.event = consumer->event ? take_event : NULL,
		.sample = consumer->sample ? take_sample : NULL,
		.interval = consumer->interval ? take_interval : NULL,
		.context = &(struct timeline){profile, consumer, &sites},
		.position = consumer->position,
		.slices = profile->path ? &profile->path->slices : NULL,
	};
	return recording_replay(profile->recording, profile->selection, &refining, error);
}

struct reading_consumer {
	int (*take)(void *context, const struct profile_reading *reading, struct error *error);
	void *context;
};

static int take_reading(void *context, const struct replay_event *taken, struct error *error)
{
	const struct reading_consumer *consumer = context;
	const struct event *event = taken->event;
	if (event->type != EVENT_COUNTER || !taken->selected)
		return 0;
	struct profile_reading reading = {event->time, event->cpu, event->counter};
	reading.counter.source = taken->source;
	return consumer->take(consumer->context, &reading, error);
}

int timeline_replay_readings(const struct profile *profile,
			     int (*take)(void *context, const struct profile_reading *reading,
					 struct error *error),
			     void *context, struct error *error)
{
	const struct replay_consumer consumer = {
		.event = take_reading, .context = &(struct reading_consumer){take, context}};
	return profile->reading_count
		       ? recording_replay(profile->recording, profile->selection, &consumer, error)
		       : 0;
}
