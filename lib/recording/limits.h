/*
 * Refuses an input whose events would cost far more than its size suggests: see base/budget.h.
 * Every kind of input passes here, so this is also what reports the progress of the first pass.
 */
#pragma once

#include "event/meter.h"
#include "import/stream.h"
#include "recording/progress.h"

enum {
	NAME_LENGTH_MAX = 1 << 20
};

/* Stands between an input and the reader. The caller sets the pointers, and zeroes the rest. */
struct limits_gate {
	const struct byte_stream *stream;
	const struct event_sink *next;
	const struct progress *progress;
	struct event_meter meter;
	uint64_t next_check; /* once the meter has spent this much */
};

/* The functions of an event_sink whose context is the gate. */
int limits_take(void *context, const struct event *event, struct error *error);
int limits_take_chain(void *context, const struct event_chain *chain, struct error *error);
