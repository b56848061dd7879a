/*
 * Applies the part of a selection that needs names or totals: --state, --grep, --exclude, --focus
 * and --no-idle. Each stack is matched once, so asking about an event costs next to nothing.
 */
#pragma once

#include "profile/profile.h"

struct profile_matcher {
	const struct profile *profile;
	VECTOR(uint8_t) stack_matches;
};

/* Gives 0 or -ENOMEM. */
int profile_matcher_init(struct profile_matcher *matcher, const struct profile *profile);
void profile_matcher_deinit(struct profile_matcher *matcher);

/* For a sample, `state` is TASK_RUNNING. `waker_stack` is 0 unless wakers are shown. */
bool profile_matcher_keeps(const struct profile_matcher *matcher, uint32_t thread,
			   enum task_state state, uint32_t stack, uint32_t waker_stack);
