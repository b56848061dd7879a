/*
 * The steps of a critical path, in order of time. A step is one thread in one state, and where the
 * thread was: the place of its wait, or the functions that it was sampled in.
 */
#pragma once

#include "profile/critical_path.h"
#include "report/analysis/timeline.h"
#include "report/analysis/wheres.h"

/* Where a sample or a wait was. The text lasts as long as the where_finder, and may be NULL. */
struct path_place {
	const char *where; /* equal texts have equal pointers */
	enum wait_cause cause;
};

/* For TASK_RUNNING, that is the innermost of the program's own functions. Gives 0 or -ENOMEM. */
MUST_CHECK int path_place_of(struct where_finder *wheres, enum task_state state, uint32_t stack,
			     struct path_place *place);

struct function_count {
	const char *function;
	uint64_t samples;
};

struct path_step {
	struct sched_interval interval;
	struct path_mark mark;	 /* as far as it concerns this step */
	struct path_place place; /* for running, that of most of its samples */
	VECTOR(struct function_count) functions;
};

/* Prepares a zeroed walk for path_steps_run(). The matcher's profile must have a `path`. */
int path_steps_prepare(struct timeline_walk *walk, const struct profile_matcher *matcher,
		       struct error *error);

/* Lends each step that passes the filters to `take`. It may be called any number of times. */
int path_steps_run(struct timeline_walk *walk, struct where_finder *wheres,
		   int (*take)(void *context, const struct path_step *step), void *context,
		   struct error *error);
