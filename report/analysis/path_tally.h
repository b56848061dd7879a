/* Sums a part of a critical path by the name of a thread, and by what it did where. */
#pragma once

#include "report/analysis/path_steps.h"

/* All the fields above `amount` are the key. */
struct path_activity {
	const char *comm;
	struct path_place place;
	enum task_state state;
	enum path_wait wait;
	/* The amount counts samples, and is no part of the time. Otherwise it is nanoseconds. */
	bool is_sampled;
	uint64_t amount;
};

/* Zeroed is empty. */
struct path_tally {
	VECTOR(struct path_activity) all;
	struct hash_index index;
};

/* Each gives 0 or -ENOMEM. */
MUST_CHECK int path_tally_add(struct path_tally *tally, struct path_activity part);
MUST_CHECK int path_tally_add_step(struct path_tally *tally, const struct path_step *step);

/* Adds the time in `parts` to `tally`, with only `comm` as its key. */
MUST_CHECK int path_tally_add_names(struct path_tally *tally, const struct path_tally *parts);

/* Puts the heaviest first. Nothing may be added afterwards. */
void path_tally_sort(struct path_tally *tally);

/*
 * What the threads of that name did for longest, in a sorted tally that has them. For running, the
 * place is a function with a good share of their samples, if there is one.
 */
struct path_activity path_tally_main_activity(const struct path_tally *tally, const char *comm);

void path_tally_deinit(struct path_tally *tally);
