/*
 * Cuts from the stacks of waits and wakers what belongs to neither: the kernel's tracing code at
 * the leaf, and at the root of an interrupt, the task that it happened to interrupt. Only names
 * show where those parts begin, and the recorder does not have the names in time.
 */
#pragma once

#include "base/id_map.h"
#include "recording/replay.h"

/* Zeroed but for `recording`, it is ready. */
struct trimmer {
	struct recording *recording;
	VECTOR(uint8_t) roles;	  /* by frame */
	struct id_map interrupts; /* their trimmed stacks, by the whole ones */
	VECTOR(uint32_t) frames;
};

void trimmer_deinit(struct trimmer *trimmer);

/* Rewrites the stack of a wait, and its waker's. */
int trimmer_trim(struct trimmer *trimmer, uint32_t *stack, struct sched_waker *waker,
		 struct error *error);
