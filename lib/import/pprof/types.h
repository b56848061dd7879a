/*
 * Turns the sample types of a pprof profile into events. CPU time becomes a clock, and time off the
 * CPU becomes waits. Any other type keeps its numbers and the name of their unit. Negative values,
 * which a profile has once another was subtracted from it, are the baseline of a comparison.
 */
#pragma once

#include "lib/import/pprof/message.h"
#include "lib/import/totals.h"

struct pprof_type {
	struct event_source source;
	size_t column;	     /* which of a sample's values it takes */
	size_t count_column; /* the one that counts its samples, or `column` if there is none */
	uint64_t scale;	     /* the period in a value of 1; 0 if values are plain weights */
	bool has_waits;	     /* a sample with a state is a wait */
	bool only_waits;     /* and so is one without */
	/* Its sources, plus 1; 0 until one is needed. Waits have one for each state. */
	uint32_t sources[TASK_STATE_COUNT];
	uint32_t baseline;
};

/* Set `totals`, and zero the rest. */
struct pprof_types {
	struct totals *totals;
	VECTOR(struct pprof_type) all; /* the default comes first */
};

/* `has_states` says whether any sample is labelled as a wait. */
int pprof_types_define(struct pprof_types *types, struct pprof_message *message, bool has_states,
		       struct error *error);

/* Adds each value of a sample to the thread and the stack of `total`. `state` may be unknown. */
int pprof_types_add(struct pprof_types *types, const Pprof__Sample *sample, struct total total,
		    enum task_state state, struct error *error);

void pprof_types_deinit(struct pprof_types *types);
