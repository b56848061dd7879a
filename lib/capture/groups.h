/*
 * A sample of an event group carries a running total for each member. The kernel keeps the totals
 * for each descriptor, and for each thread too if the event is inherited. This turns them into the
 * differences between one sample and the next.
 */
#pragma once

#include "base/id_map.h"
#include "base/vector.h"
#include "event/event.h"
#include "perf/record.h"

/* A zeroed one is empty. */
struct group_totals {
	struct id_map places; /* an index in `values`, by the kernel's id for the leader */
	VECTOR(uint64_t) values;
};

/* How much each event has counted since the previous sample. The leader is first. */
struct group_deltas {
	uint32_t count; /* 0 if the sample has no group */
	uint64_t values[EVENT_VALUES_MAX];
};

/* Returns 0 or -ENOMEM. */
int group_totals_update(struct group_totals *totals, const struct perf_record *record,
			struct group_deltas *deltas);
void group_totals_deinit(struct group_totals *totals);
