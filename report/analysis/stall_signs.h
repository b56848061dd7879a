/*
 * Tells whether a stall stands out, so that the summary can point to the view. The summary reads
 * its inputs once, before any frame has a name, so this cannot follow stretches as stalls.h does.
 * It notes only what is rare while the profile is summed: long waits, and samples of threads that
 * have been awake for long. Then it judges those by stricter limits than the view's, with the aim
 * that the view finds whatever it points to.
 */
#pragma once

#include "base/id_map.h"
#include "profile/profile.h"

/* Zeroed is empty. It must not move while it watches. */
struct stall_signs {
	struct profile_observer observer;
	VECTOR(struct wakefulness) threads;
	VECTOR(struct sign) signs;
	struct hash_index index;
	struct id_map inner_samples; /* by thread and stack: those far from any sleep */
};

/* Call it before the profile is made. */
void stall_signs_watch(struct stall_signs *signs, struct profile *profile);

/* Sets `thread` to the one with the longest stall, or to PROFILE_NONE. Gives 0 or -ENOMEM. */
MUST_CHECK int stall_signs_judge(const struct stall_signs *signs, const struct profile *profile,
				 uint32_t *thread);

void stall_signs_deinit(struct stall_signs *signs);
