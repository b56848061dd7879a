/* Decides where each group of counters is opened for a target, and opens it there. */
#pragma once

#include "record/counters/station.h"
#include "record/target/target.h"

/* The caller fills in the first part, all of which is borrowed, and zeroes the rest. */
struct stations {
	const struct selection *selection;
	const struct target *target;
	const struct rings *rings; /* for the CPUs */
	pid_t command;

	VECTOR(struct station) all; /* in order of CPU */
	bool was_refused;	    /* some group could not be opened at some place */
	struct error refusal;	    /* the reason for the last of those */
	bool may_miss_threads;	    /* the target kept making them while we attached */
};

int stations_open(struct stations *stations, struct error *error);

/* Opens a whole CPU's station again. Gives -ENODEV while the CPU is offline. */
int stations_reopen(struct stations *stations, struct station *station, struct error *error);

void stations_deinit(struct stations *stations);
