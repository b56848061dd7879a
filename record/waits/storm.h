/*
 * A storm is a time when switches come too fast for each to have a stack. This decides, from
 * running totals alone, when one begins and ends. A short burst, such as a pool of threads
 * starting, is no storm. Zeroed means that there is none.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
	STORM_RATE = 20000, /* switches a second */
	STORM_CALM_RATE = 5000,
	/*
	 * In a storm, switches are subsampled: one in this many gets a stack. It is prime, so that
	 * threads that take strict turns, in a cycle of any other length, are all sampled equally
	 * often.
	 */
	STORM_PERIOD = 211,
};

struct storm {
	bool active;
	uint64_t excess; /* switches in excess of STORM_RATE: a leaky bucket */
	/*
	 * The totals at the last update; in a storm, at the start of the span that may prove calm.
	 */
	uint64_t time;
	uint64_t switches;
	uint64_t lost;
};

/* Takes the totals so far of switches and of lost stacks. Says whether `active` changed. */
bool storm_update(struct storm *storm, uint64_t time, uint64_t switches, uint64_t lost);
