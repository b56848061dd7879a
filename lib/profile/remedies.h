/*
 * Chooses the advice for a result's truncated stacks and missing names. What helps depends on the
 * runtime, on the kind of code and on the tool that recorded it, so each function finds the case
 * that holds most of the weight. Each gives 0 or -ENOMEM, and appends a phrase to `remedy`, or
 * nothing if no advice is known to work.
 */
#pragma once

#include "lib/profile/runtimes.h"
#include "profile/weights.h"

/* Also sets `share` to the part whose stacks were cut short of the program's outermost function. */
MUST_CHECK int remedy_for_truncation(struct runtime_map *runtimes,
				     const struct profile_weights *weights, double *share,
				     struct buffer *remedy);

/* The part of a result that is in functions with no name, less Python's interpreter. */
struct unnamed_share {
	double share;	     /* from 0 to 1 */
	bool counts_callees; /* some of it is in named functions that Java or JavaScript called */
};

MUST_CHECK int remedy_for_unnamed(struct runtime_map *runtimes,
				  const struct profile_weights *weights,
				  struct unnamed_share *unnamed, struct buffer *remedy);

/* Sums the tallies whose names start with `prefix`. */
uint64_t remedy_sum_tallies(const struct profile *profile, const char *prefix);

/* The advice for running time that gave no samples. */
const char *remedy_for_brief_threads(const struct profile *profile);

/* What advice has to fit: how the recording was made. */
bool remedy_has_info(const struct profile *profile, const char *key, const char *value);
bool remedy_events_were_inherited(const struct profile *profile);
unsigned long remedy_stack_copy(const struct profile *profile); /* in bytes, or 0 */
