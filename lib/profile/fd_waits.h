/* Sums up the sleeps of a replay by what they were on. */
#pragma once

#include "profile/profile.h"

/* Adds to the profile's `fd_waits`, of which the caller keeps `index`. Gives 0 or -ENOMEM. */
int profile_add_fd_wait(struct profile *profile, struct hash_index *index,
			const struct sched_interval *sleep);
