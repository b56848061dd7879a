/* Plays spooled events into the copy, leaving out what the sieve and --time do not let through. */
#pragma once

#include "lib/pack/definer.h"
#include "lib/pack/sieve.h"
#include "lib/pack/spool.h"

/* The part of a run that is copied. */
struct window {
	uint64_t from;
	uint64_t to;
};

struct copy_plan {
	const struct spool *spool;
	const struct sieve *sieve;
	const struct jit_epochs *jit;
	const struct window *windows; /* by run */
	const struct event_sink *sink;
};

/* Sends all but the final EVENT_END, and gives the time for that. */
int copier_run(const struct copy_plan *plan, uint64_t *end, struct error *error);
