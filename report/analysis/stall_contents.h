/* Says what a thread did during each of some stalls. It takes one replay for all of them. */
#pragma once

#include "report/analysis/stalls.h"

struct stall_contents {
	uint64_t time[TASK_STATE_COUNT];
	enum task_state state; /* the one with most time */
	/* The heaviest in that state, by its functions; for queueing, mostly a sample's. 0 for
	 * none. */
	uint32_t stack;
	uint64_t stack_ns;
	/* How many of its frames, from the outermost, are in the stacks of half of the state's
	 * time. */
	uint32_t common_depth;
};

/* Fills zeroed `contents`, which has an item for each of `stalls->longest`. */
int stall_contents_find(const struct stalls *stalls, struct stall_contents *contents,
			struct error *error);
