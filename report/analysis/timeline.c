#include "report/analysis/timeline.h"

int timeline_walk_init(struct timeline_walk *walk, const struct profile *profile)
{
	walk->profile = profile;
	return profile_matcher_init(&walk->matcher, profile);
}

void timeline_walk_deinit(struct timeline_walk *walk)
{
	profile_matcher_deinit(&walk->matcher);
}

static bool weight_takes_sample(const struct profile *profile, const struct profile_sample *sample)
{
	const struct profile_query *query = &profile->options->query;
	if (query->weight == WEIGHT_EVENT)
		return profile_event_takes(profile, query->event, sample->source);
	return query->weight == WEIGHT_ON_CPU || query->weight == WEIGHT_WALL;
}

static bool weight_takes_interval(const struct profile_options *options,
				  const struct sched_interval *interval)
{
	if (!options->weight_given || options->query.weight == WEIGHT_WALL)
		return true;
	return sched_is_wait(interval->state) &&
	       (options->query.weight == WEIGHT_OFF_CPU || options->query.weight == WEIGHT_WAKERS);
}

static bool is_wanted(const struct timeline_walk *walk)
{
	const struct profile_sample *sample = walk->sample;
	const struct sched_interval *interval = walk->interval;
	if (sample)
		return weight_takes_sample(walk->profile, sample) &&
		       profile_matcher_keeps(&walk->matcher, sample->thread, TASK_RUNNING,
					     sample->stack, 0);
	return weight_takes_interval(walk->profile->options, interval) &&
	       profile_matcher_keeps(&walk->matcher, interval->thread, interval->state,
				     interval->stack, interval->waker.stack);
}

bool timeline_walk_next(struct timeline_walk *walk)
{
	const struct profile *profile = walk->profile;
	do {
		walk->sample = walk->samples_done < profile->samples.count
				       ? &profile->samples.items[walk->samples_done]
				       : NULL;
		walk->interval = walk->intervals_done < profile->intervals.count
					 ? &profile->intervals.items[walk->intervals_done]
					 : NULL;
		if (walk->interval &&
		    (!walk->sample || walk->interval->start <= walk->sample->time)) {
			walk->sample = NULL;
			walk->intervals_done++;
		} else if (walk->sample) {
			walk->interval = NULL;
			walk->samples_done++;
		} else {
			return false;
		}
	} while (!is_wanted(walk));
	return true;
}
