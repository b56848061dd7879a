/*
 * Keeps steps in memory to be played again, since a pipe cannot be read twice and unwinding a
 * perf.data again would be slow. Each is kept as its difference from the last one with the same
 * type of event, in about a tenth of its size. Pointers are kept as they are.
 */
#pragma once

#include "base/buffer.h"
#include "lib/recording/step.h"

/* Writes steps into the caller's buffer. Zeroed but for `bytes`, it is ready. */
struct spool {
	struct buffer *bytes;
	struct step last[EVENT_TYPE_COUNT];
};

/* A step_sink's `take`, whose context is the spool. It copies a sample's values too. */
int spool_add(void *context, const struct step *step, struct error *error);

int spool_play(const struct buffer *bytes, const struct step_sink *sink, struct error *error);
