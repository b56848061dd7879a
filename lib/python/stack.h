/* Builds a sample's Python stack, an activation at a time, from its evidence and its matches. */
#pragma once

#include "lib/python/matcher.h"

/* The history must have the thread's reading, if there is one. Returns 0 or -ENOMEM. */
MUST_CHECK int python_build_stack(struct python_process *process, struct python_thread *thread,
				  const struct python_sample *sample, enum timing timing,
				  struct python_stack *stack);

/* The codes of this many inner frames are checked for each sample, and the rest only this often. */
enum {
	INNER_CODES = 12,
	OUTER_CODE_AGE_NS = 8000000,
};

/* How recently the code of a frame must have been checked. `rank` is 0 for the innermost. */
static inline uint64_t code_checked_since(const struct python_sample *sample, size_t rank)
{
	return sample->time - (rank < INNER_CODES ? 0 : MIN(sample->time, OUTER_CODE_AGE_NS));
}
