/*
 * The samples and changes of state that a weight and the filters select, in order of time. A replay
 * gives intervals as they end, so putting them in order of their start means keeping them all.
 */
#pragma once

#include "profile/timeline.h"

/* Zeroed but for the first three fields, it is ready. */
struct timeline_walk {
	const struct profile_matcher *matcher;
	const struct profile_query *query;
	bool every_state; /* whatever the weight is */
	VECTOR(struct replay_sample) samples;
	VECTOR(struct sched_interval) intervals;
	size_t samples_done;
	size_t intervals_done;
	/* The current event is one of these, and the other is NULL. */
	const struct replay_sample *sample;
	const struct sched_interval *interval;
};

/* Replays the recording, and collects the events. */
MUST_CHECK int timeline_walk_start(struct timeline_walk *walk, struct error *error);
void timeline_walk_deinit(struct timeline_walk *walk);

/* Steps to the next event, and says whether there is one. */
bool timeline_walk_next(struct timeline_walk *walk);
