/*
 * The single samples and intervals that a profile sums up, for analyses that need their times.
 * They are not kept: each call replays the recording, which must have been opened with
 * `replayable`. They come with the same stacks as the profile's entries, so their frames have
 * labels, except that a subsampled wait does not borrow a stack here, and so mostly has none.
 *
 * Samples come as they were recorded and intervals as they end, so each thread's are in order of
 * time. Both are cut to --time. The filters of profile/matcher.h are left to the consumer.
 */
#pragma once

#include "profile/matcher.h"

/* Any function may be NULL. Each gives 0, or a negative errno that ends the replay. */
struct timeline_consumer {
	void *context;
	int (*sample)(void *context, const struct replay_sample *sample);
	int (*interval)(void *context, const struct sched_interval *interval);
	/* These two are as in a replay_consumer. */
	int (*event)(void *context, const struct replay_event *event, struct error *error);
	struct replay_position *position;
};

int timeline_replay(const struct profile *profile, const struct timeline_consumer *consumer,
		    struct error *error);

/* Gives `take` the selected readings of counters, as recorded. It replays only if there are any. */
int timeline_replay_readings(const struct profile *profile,
			     int (*take)(void *context, const struct profile_reading *reading,
					 struct error *error),
			     void *context, struct error *error);
