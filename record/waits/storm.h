/*
 * Decides when switches come too fast for each to have a stack, and when they have calmed down. A
 * short burst, such as a pool of threads starting, is no storm. Zeroed is calm.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
	STORM_RATE = 20000, /* switches a second */
	STORM_CALM_RATE = 5000,
	/*
	 * One switch in this many gets a stack in a storm. It is prime, so that threads that take
	 * strict turns, in a cycle of any other length, are all drawn equally often.
	 */
	STORM_PERIOD = 211,
};

struct storm {
	bool raging;
	uint64_t excess; /* switches beyond STORM_RATE, as in a leaking bucket */
	/* At the last reading; in a storm, at the start of the span that may prove calm. */
	uint64_t time;
	uint64_t switches;
	uint64_t lost;
};

/* Takes the totals so far of switches and of lost stacks. Says whether `raging` changed. */
bool storm_update(struct storm *storm, uint64_t time, uint64_t switches, uint64_t lost);
