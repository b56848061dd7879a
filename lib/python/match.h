/* Builds a sample's Python stack from its own evidence and from the thread's history. */
#pragma once

#include "lib/python/state.h"

enum timing {
	TIMING_NONE,   /* no reading follows the sample */
	TIMING_LATE,   /* the thread has run on between the two */
	TIMING_PROMPT, /* it has hardly left the sample's interrupt */
};

/* The history must have the thread's reading, if there is one. Returns 0 or -ENOMEM. */
MUST_CHECK int match_sample(struct python_process *process, struct python_thread *thread,
			    const struct python_sample *sample, enum timing timing,
			    struct python_stack *stack);

/* The codes of this many inner frames are checked for each sample, and the rest only this often. */
enum {
	INNER_CODES = 12,
	OUTER_CODE_AGE_NS = 8000000,
};

/* How recently the code of a frame must have been checked. `rank` is 0 for the innermost. */
static inline uint64_t match_checked_since(const struct python_sample *sample, size_t rank)
{
	return sample->time - (rank < INNER_CODES ? 0 : MIN(sample->time, OUTER_CODE_AGE_NS));
}
