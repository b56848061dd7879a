/*
 * Turns stacks as they were recorded into stacks as results show them, which can be done only once
 * all of a recording's names are known. A profile keeps its refiner, so that its sums and its
 * timeline get the same stacks.
 *
 * Besides dating generated code, it cuts from the stacks of waits and wakers what belongs to
 * neither: the kernel's tracing code at the leaf, and at the root of an interrupt, the task that it
 * happened to interrupt. Only names show where those parts begin, and the recorder does not have
 * the names in time.
 */
#pragma once

#include "lib/profile/jit_dates.h"
#include "sched/tracker.h"

struct refiner {
	struct recording *recording;
	struct jit_dates dates;
	VECTOR(uint8_t) roles;	  /* by frame */
	struct id_map interrupts; /* their trimmed stacks, by the whole ones */
	VECTOR(uint32_t) frames;
};

/* Gives NULL when memory runs out. */
struct refiner *refiner_create(struct recording *recording);
void refiner_destroy(struct refiner *refiner);

/* Rewrites the stack of a wait that was under way at `time`, and its waker's. */
int refine_wait(struct refiner *refiner, uint32_t *stack, struct sched_waker *waker, uint64_t time,
		struct error *error);
