/*
 * Finds the longest stalls: the stretches in which a thread that usually comes back to its idle
 * wait did not (docs/stalls.md). One replay learns what is usual, and a second picks the stalls.
 */
#pragma once

#include "base/units.h"
#include "report/analysis/habits.h"

#define STALL_USUAL_MIN (20 * NS_PER_MS)
/* A busy machine keeps any thread from its CPU for a few time slices now and then. */
#define STALL_USUAL_QUEUED_MIN (50 * NS_PER_MS)

struct stall {
	uint32_t thread;
	uint32_t group;
	uint64_t start;
	uint64_t end;
	uint64_t usual; /* as in struct stall_limits */
	bool unfinished;
};

/* The threads of one pool that have the same idle wait. */
struct stall_group {
	const char *pool;
	const char *comm; /* the name that all its threads have, or else their pool's */
	const char *where;
	size_t thread_count;
	struct habit *habit;	    /* NULL if none of its threads had a stretch */
	struct stall_limits limits; /* zeroed if it has too few stretches to be judged */
	uint64_t stall_count;
	uint64_t stalled_ns;
	/* The stretches that were long, but are not stalls since they may be many jobs in a row. */
	uint64_t backlog_count;
	uint64_t longest_backlog;
};

/* Set the first five fields and zero the rest. It must not move. */
struct stalls {
	const struct profile_matcher *matcher; /* its profile must cover its threads' whole lives */
	const struct selection *window;	       /* only its --time counts */
	uint64_t least;			       /* the length of a stall */
	uint64_t least_queued; /* the same, for one that reaches `least` only by queueing */
	size_t limit;
	struct idle_waits idle;
	struct string_pool pools;
	VECTOR(struct stall_group) groups;
	VECTOR(struct stall) longest; /* longest first */
	uint64_t count;		      /* of all that pass the filters */
};

int stalls_find(struct stalls *stalls, struct error *error);
void stalls_deinit(struct stalls *stalls);
