/* Builds a sample's Python stack, an activation at a time, from its evidence and its matches. */
#pragma once

#include "lib/python/matcher.h"

/* The history must have the thread's reading, if there is one. Returns 0 or -ENOMEM. */
MUST_CHECK int python_build_stack(struct python_process *process, struct python_thread *thread,
				  const struct python_sample *sample, enum timing timing,
				  struct python_stack *stack);
