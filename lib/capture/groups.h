/*
 * A sample of a group carries running totals, which the kernel keeps for each descriptor, and for
 * each thread too if the event is inherited. This turns them into deltas.
 */
#pragma once

#include "base/id_map.h"
#include "base/vector.h"
#include "event/event.h"
#include "perf/record.h"

/* Zeroed is empty. */
struct group_totals {
	struct id_map places; /* in `values`, by the leader's kernel id */
	VECTOR(uint64_t) values;
};

/* How far each event moved since the previous sample; the leader is first. */
struct group_deltas {
	uint32_t count; /* 0 if the sample has no group */
	uint64_t values[EVENT_VALUES_MAX];
};

/* Gives 0 or -ENOMEM. */
int group_totals_update(struct group_totals *totals, const struct perf_record *record,
			struct group_deltas *deltas);
void group_totals_deinit(struct group_totals *totals);
