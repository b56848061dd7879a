/*
 * Sums the readings of counters, by source and CPU. When there are more events than the PMU has
 * counters, the kernel multiplexes them, so each reading is scaled up by the time that its event
 * was enabled over the time that it ran. A sum never decreases, as Prometheus requires of a counter
 * that is published while it grows.
 */
#pragma once

#include "base/id_map.h"
#include "base/vector.h"
#include "event/event.h"

/* A zeroed sum is empty. Doubles cannot overflow on a hostile file, and are exact up to 2^53. */
struct counter_sum {
	double value; /* scaled for multiplexing */
	double raw;
	double enabled; /* nanoseconds */
	double running;
	uint64_t readings;
};

void counter_sum_add(struct counter_sum *sum, const struct counter_sum *more);

/* False if the counter was never read, or never ran on the PMU. Its value then means nothing. */
static inline bool counter_sum_ran(const struct counter_sum *sum)
{
	return sum->readings && (sum->running > 0 || sum->enabled == 0);
}

/* The share of its enabled time for which the counter ran on the PMU, from 0 to 1. */
static inline double counter_sum_coverage(const struct counter_sum *sum)
{
	return sum->running < sum->enabled ? sum->running / sum->enabled : 1;
}

/* The sums of one source on one CPU. `cpu` is EVENT_NO_CPU for a counter that follows tasks. */
struct counter_cell {
	uint32_t source;
	uint32_t cpu;
	struct counter_sum total;
	struct counter_sum recent; /* since the owner last zeroed it */
};

/* Zeroed is empty. */
struct counter_tally {
	VECTOR(struct counter_cell) cells;
	struct id_map cell_indexes;
};

/* The sum of a single reading, scaled by its own enabled and running times. */
struct counter_sum counter_sum_of(const struct event_counter *reading);

/* Each gives 0 or -ENOMEM. counter_tally_sort() orders the cells by source, and then by CPU. */
MUST_CHECK int counter_tally_add(struct counter_tally *tally, uint32_t cpu,
				 const struct event_counter *reading);
MUST_CHECK int counter_tally_sort(struct counter_tally *tally);

const struct counter_cell *counter_tally_find(const struct counter_tally *tally, uint32_t source,
					      uint32_t cpu);
void counter_tally_deinit(struct counter_tally *tally);
