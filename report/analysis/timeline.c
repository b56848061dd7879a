#include "report/analysis/timeline.h"

#include "base/id_map.h"
#include "profile/weights.h"

static int take_sample(void *context, const struct replay_sample *sample)
{
	struct timeline_walk *walk = context;
	enum profile_weight weight = walk->query->weight;
	bool weighs = weight == WEIGHT_EVENT
			      ? profile_event_takes(walk->matcher->profile, walk->query->event,
						    sample->source)
			      : weight == WEIGHT_ON_CPU || weight == WEIGHT_WALL;
	if (!weighs ||
	    !profile_matcher_keeps(walk->matcher, sample->thread, TASK_RUNNING, sample->stack, 0))
		return 0;
	return vector_append(&walk->samples, *sample);
}

static int take_interval(void *context, const struct sched_interval *interval)
{
	struct timeline_walk *walk = context;
	enum profile_weight weight = walk->query->weight;
	bool weighs = walk->every_state || weight == WEIGHT_WALL ||
		      (sched_is_wait(interval->state) &&
		       (weight == WEIGHT_OFF_CPU || weight == WEIGHT_WAKERS));
	if (!weighs || !profile_matcher_keeps(walk->matcher, interval->thread, interval->state,
					      interval->stack, interval->waker.stack))
		return 0;
	return vector_append(&walk->intervals, *interval);
}

static int compare_samples(const void *first, const void *second)
{
	const struct replay_sample *a = first, *b = second;
	if (a->time != b->time)
		return COMPARE(a->time, b->time);
	return COMPARE(id_map_key(a->thread, a->source), id_map_key(b->thread, b->source));
}

static int compare_intervals(const void *first, const void *second)
{
	const struct sched_interval *a = first, *b = second;
	return a->start != b->start ? COMPARE(a->start, b->start) : COMPARE(a->thread, b->thread);
}

int timeline_walk_start(struct timeline_walk *walk, struct error *error)
{
	TRY(timeline_replay(
		walk->matcher->profile,
		&(struct timeline_consumer){walk, take_sample, .interval = take_interval}, error));
	vector_sort(&walk->samples, compare_samples);
	vector_sort(&walk->intervals, compare_intervals);
	return 0;
}

void timeline_walk_deinit(struct timeline_walk *walk)
{
	vector_deinit(&walk->samples);
	vector_deinit(&walk->intervals);
}

bool timeline_walk_next(struct timeline_walk *walk)
{
	walk->sample = walk->samples_done < walk->samples.count
			       ? &walk->samples.items[walk->samples_done]
			       : NULL;
	walk->interval = walk->intervals_done < walk->intervals.count
				 ? &walk->intervals.items[walk->intervals_done]
				 : NULL;
	if (walk->interval && walk->sample && walk->interval->start > walk->sample->time)
		walk->interval = NULL;
	if (walk->interval)
		walk->sample = NULL;
	walk->samples_done += walk->sample != NULL;
	walk->intervals_done += walk->interval != NULL;
	return walk->sample || walk->interval;
}
