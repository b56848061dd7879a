/*
 * Tells a critical path of any length in a few rows.
 *
 * A leg is a stay of the path on one thread, except that a long sleep is a leg of its own. The
 * longest legs get a row each, and all the legs between two of those share one.
 */
#pragma once

#include "report/analysis/path_tally.h"

struct outline_row {
	uint64_t start;
	uint64_t end;
	uint64_t duration; /* less than the time between those if a filter leaves gaps */
	uint64_t running;  /* these two are parts of that */
	uint64_t queued;
	uint64_t legs;
	bool is_picked;		 /* it is one of the longest legs, and not what lies between two */
	uint32_t thread;	 /* of its last leg */
	struct path_tally tally; /* sorted */
};

struct path_outline {
	VECTOR(struct outline_row) rows;
	uint64_t steps;
	uint64_t wait_ns[PATH_WAIT_COUNT];
};

struct outline_limits {
	size_t legs;	    /* how many may get a row of their own */
	uint64_t leg_min;   /* how long those must be */
	uint64_t sleep_min; /* a sleep of this length is a leg of its own */
};

/* Fills a zeroed outline, from a walk that path_steps_prepare() has prepared. */
int path_outline_build(struct path_outline *outline, struct timeline_walk *walk,
		       struct where_finder *wheres, struct outline_limits limits,
		       struct error *error);
void path_outline_deinit(struct path_outline *outline);
