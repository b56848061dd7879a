/*
 * Turns stacks as they were recorded into stacks as results show them, which can be done only once
 * all of a recording's names are known. A profile keeps its refiner, so that its sums and its
 * timeline get the same stacks.
 */
#pragma once

#include "lib/profile/jit_dates.h"
#include "lib/profile/trim.h"

struct refiner {
	struct jit_dates dates;
	struct trimmer trimmer;
};

/* Gives NULL when memory runs out. */
struct refiner *refiner_create(struct recording *recording);
void refiner_destroy(struct refiner *refiner);

/* Rewrites the stack of a wait that was under way at `time`, and its waker's. */
int refine_wait(struct refiner *refiner, uint32_t *stack, struct sched_waker *waker, uint64_t time,
		struct error *error);
