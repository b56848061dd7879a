/* Decides where each group of counters is opened for a target, and opens it there. */
#pragma once

#include "record/counters/counter_set.h"
#include "record/target/target.h"

/* The caller fills in the first part, all of which is borrowed, and zeroes the rest. */
struct placement {
	const struct counter_plan *plan;
	const struct target *target;
	const struct rings *rings; /* for the CPUs */
	pid_t command;

	VECTOR(struct counter_set) sets; /* in order of CPU */
	bool was_refused;		 /* some group could not be opened at some place */
	struct error refusal;		 /* the reason for the last of those */
	bool may_miss_threads;		 /* the target kept making them while we attached */
};

int placement_open(struct placement *placement, struct error *error);

/* Opens the counter set of a whole CPU again. Gives -ENODEV while the CPU is offline. */
int placement_reopen(struct placement *placement, struct counter_set *set, struct error *error);

void placement_deinit(struct placement *placement);
