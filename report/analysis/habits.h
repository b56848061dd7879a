/*
 * What is usual for a thread, or for a pool of them: the lengths of its stretches, and from those,
 * how long a stall must be (docs/stalls.md). Lengths are kept in bins that double in width.
 */
#pragma once

#include "report/analysis/stretches.h"

enum {
	HABIT_BINS = 28, /* from a microsecond to a minute */
};

struct habit_lengths {
	uint64_t count;
	struct {
		uint64_t count;
		uint64_t ns;
	} bins[HABIT_BINS];
};

/* Zeroed, it has seen nothing. */
struct habit {
	struct habit_lengths stretches;
	struct habit_lengths awake; /* the stretches from one sample to another */
	struct habit_lengths holds; /* and a 0 for each job that has none */
	struct habit_lengths sleeps;
	uint64_t unseen_jobs; /* at least so many lie inside long stretches */
};

struct stall_limits {
	uint64_t usual; /* about the median stretch; 0 if the thread is too seldom seen to tell */
	/* Work can queue up for it, and then a long stretch may be many jobs in a row. */
	bool is_loaded;
	uint64_t stretch; /* what a stall takes, unless it is loaded */
	uint64_t backlog; /* if it is, what a stall takes that has no hold */
	uint64_t hold;	  /* and what one takes that has */
};

void habit_add(struct habit *habit, const struct stretch *stretch);

/* No limit is below `least`. They are zeroed if `habit` is NULL, or has seen too little. */
struct stall_limits habit_limits(const struct habit *habit, uint64_t least);
