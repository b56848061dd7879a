/*
 * Sums a counter's readings, scaled for the time that multiplexing kept it off the PMU. A sum only
 * ever rises, so it serves a metric that is read while it grows.
 */
#pragma once

#include "base/id_map.h"
#include "base/vector.h"
#include "event/event.h"

/* Zeroed is empty. Doubles hold what no file can overflow, and are exact up to 2^53. */
struct counter_sum {
	double value; /* scaled */
	double raw;
	double enabled; /* nanoseconds */
	double running;
	uint64_t readings;
};

void counter_sum_add(struct counter_sum *sum, const struct counter_sum *more);

/* False if it was never read, or never got the PMU. Its value then means nothing. */
static inline bool counter_sum_ran(const struct counter_sum *sum)
{
	return sum->readings && (sum->running > 0 || sum->enabled == 0);
}

/* The share of its time that it was really counted, from 0 to 1. */
static inline double counter_sum_coverage(const struct counter_sum *sum)
{
	return sum->running < sum->enabled ? sum->running / sum->enabled : 1;
}

/* One source on one CPU, or on EVENT_NO_CPU. */
struct counter_cell {
	uint32_t source;
	uint32_t cpu;
	struct counter_sum total;
	struct counter_sum recent; /* since the owner last zeroed it */
};

/* Zeroed is empty. */
struct counter_tally {
	VECTOR(struct counter_cell) cells;
	struct id_map places;
};

/* One reading, scaled by itself. */
struct counter_sum counter_sum_of(const struct event_counter *reading);

/* Each gives 0 or -ENOMEM. Sorting is by source, then CPU. */
MUST_CHECK int counter_tally_add(struct counter_tally *tally, uint32_t cpu,
				 const struct event_counter *reading);
MUST_CHECK int counter_tally_sort(struct counter_tally *tally);

const struct counter_cell *counter_tally_find(const struct counter_tally *tally, uint32_t source,
					      uint32_t cpu);
void counter_tally_deinit(struct counter_tally *tally);
