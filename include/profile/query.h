/* Which measure to take from a profile, as plain data. Zeroed is the default. */
#pragma once

#include "recording/selection.h"

enum profile_weight {
	WEIGHT_ON_CPU,
	WEIGHT_OFF_CPU,
	WEIGHT_WALL,
	WEIGHT_WAKERS,
	WEIGHT_EVENT,
	WEIGHT_CRITICAL_PATH, /* the wall time of a profile that has a `path` */
};

enum profile_unit {
	PROFILE_UNIT_DEFAULT, /* the weight's own; never the unit of a result */
	PROFILE_UNIT_SAMPLES,
	PROFILE_UNIT_EVENTS,
	PROFILE_UNIT_NS,
	PROFILE_UNIT_US,
	PROFILE_UNIT_MS,
};

/* How a tree's first level tells threads apart. */
enum profile_roots {
	ROOTS_COMM, /* "app" */
	ROOTS_PID,  /* "app-12" */
	ROOTS_TID,  /* "app-12/13" */
	ROOTS_NONE, /* no such level: all threads merge */
};

/* How finely a profile keeps its samples apart. */
enum profile_group_by {
	GROUP_BY_THREAD,
	/*
	 * Less memory, for an on-CPU result that never asks which thread of a process a sample is
	 * from. An entry of samples may name any thread of its process.
	 */
	GROUP_BY_PROCESS,
};

/*
 * What a result shows of the thread that ended a wait, from least to most. A profile may keep no
 * more than that (lib/profile/waker_groups.h).
 */
enum profile_waker_detail {
	WAKERS_UNSHOWN,
	WAKERS_BY_NAME,	  /* its name and its process */
	WAKERS_OF_SLEEPS, /* which thread it was for a sleep, and nothing for the queueing after it
			   */
	WAKERS_BY_THREAD,
};

/* What to take from a loaded profile. Copy it and change a field to ask for something else. */
struct profile_query {
	enum profile_weight weight;
	const char *event; /* for WEIGHT_EVENT */
	uint32_t path_tid; /* where the critical path ends; 0 for where the run does */
	enum profile_unit unit;
	enum profile_roots roots;
	bool baseline;	     /* on-CPU is the "before" column of an imported comparison */
	bool keep_fractions; /* of imported weights; see the tree's `scale` */
	bool keep_shares;    /* the same, only of samples that are shared out by period */
	bool by_name;	     /* functions of one name share a node, as in folded lines */
};

/* What to compare a profile with, and how much growth is too much. */
struct profile_comparison {
	const char *base; /* NULL without --diff */
	bool normalize;
	bool may_fail;
	double fail_above; /* percent */
};

/* Whether the weight comes from samples alone, and so has no waits in it. */
static inline bool profile_weight_is_sampled(enum profile_weight weight)
{
	return weight == WEIGHT_ON_CPU || weight == WEIGHT_EVENT;
}

/* Whether the weight is all of the time: running, waiting and unknown. */
static inline bool profile_weight_is_wall(enum profile_weight weight)
{
	return weight == WEIGHT_WALL || weight == WEIGHT_CRITICAL_PATH;
}

/* The weight's flag without its dashes, such as "on-cpu"; and "samples", "events", "ns", "us",
 * "ms". */
const char *profile_weight_name(enum profile_weight weight);
const char *profile_unit_name(enum profile_unit unit);
