/*
 * One address of JIT code may hold several functions in turn, and their names come after their
 * samples. So samples and waits with JIT frames are held back for a while, then summed by epoch: a
 * span in which no function was born or died. In the end each JIT frame becomes one frame for each
 * function that it stood for, and time matters no more.
 */
#pragma once

#include "base/id_map.h"
#include "lib/profile/sums.h"
#include "symbol/symbolizer.h"

/* Zeroed but for its first three fields, it is ready. */
struct jit_epochs {
	struct profile *profile;
	struct symbolizer *symbolizer;
	struct sums *sums;
	size_t plain_modules; /* how many come before the first with JIT code */
	VECTOR(bool) stack_has_jit;
	VECTOR(struct sum) held;
	VECTOR(uint64_t) starts;
	size_t sorted_starts;
	VECTOR(uint64_t)
	frame_times;		    /* at which to name a frame, plus 1; 0 if it does not matter */
	struct id_map dated_stacks; /* by epoch and stack */
	VECTOR(uint32_t) walk;
};

/* These give 0 or -ENOMEM. */
int jit_epochs_note_symbol(struct jit_epochs *jit, const struct event_symbol *symbol);

/* Adds any sum to the table, now or later. Its `when` is its time. */
int jit_epochs_add(struct jit_epochs *jit, const struct sum *sum, const uint64_t *values);

/* Adds what is still held, and gives the sums and the timeline their final stacks. */
int jit_epochs_finish(struct jit_epochs *jit, struct error *error);

/* Describes a frame of the profile as the symbolizer needs it, and gives the time to ask about. */
uint64_t jit_epochs_frame(const struct jit_epochs *jit, uint32_t id, struct event_frame *frame);

void jit_epochs_deinit(struct jit_epochs *jit);
