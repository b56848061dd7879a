/*
 * Finds a thread's PyThreadState. The ids in that structure are of no use: they are those of the
 * target's PID namespace, and 3.10 lacks them. But the evaluator always has a pointer to it.
 */
#pragma once

#include "lib/python/state.h"

/* Whether the sample's innermost activation, which it must have, goes with the thread's state. */
bool thread_state_fits(const struct python_thread *thread, const struct python_sample *sample);

/*
 * Searches the sample's activations, and may replace the thread's reading. Returns 1 if it has set
 * the thread's state, 0 if not, or -ENOMEM.
 */
MUST_CHECK int thread_state_search(struct python_process *process, struct python_thread *thread,
				   const struct python_sample *sample);
