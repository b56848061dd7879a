/* Walks the samples and changes of state that the weight and the filters select, in order of time.
 */
#pragma once

#include "profile/weights.h"

struct timeline_walk {
	const struct profile *profile;
	struct profile_matcher matcher;
	size_t samples_done;
	size_t intervals_done;
	/* The current event is one of these, and the other is NULL. */
	const struct profile_sample *sample;
	const struct sched_interval *interval;
};

/* Readies a zeroed walk over a profile that kept its timeline. Gives 0 or -ENOMEM. */
MUST_CHECK int timeline_walk_init(struct timeline_walk *walk, const struct profile *profile);
void timeline_walk_deinit(struct timeline_walk *walk);

/* Steps to the next event, and says whether there is one. */
bool timeline_walk_next(struct timeline_walk *walk);
