/*
 * Reads a list of slices in step with a replay. An interval comes only when it ends, so a slice
 * waits here from its start until the last of its intervals has come: about one for each thread.
 */
#pragma once

#include "recording/slices.h"

struct slice_queue {
	VECTOR(struct slice) slices;
	size_t done; /* how many of them are over */
};

/* Zeroed but for `list`, which must have been rewound, it is ready. */
struct slice_filter {
	struct sorter *list;
	VECTOR(struct slice_queue) queues; /* by thread */
};

/* Reads the slices that start by `time`. The two functions below know of no others. */
int slice_filter_advance(struct slice_filter *filter, uint32_t span, uint64_t time,
			 struct error *error);

bool slice_filter_covers(const struct slice_filter *filter, uint32_t thread, uint64_t time);

/*
 * Gives the next part of the thread's slices that lies between `*from` and `to`, and moves `*from`
 * past it; or says that there is none. What lies before that is forgotten.
 */
bool slice_filter_next(struct slice_filter *filter, uint32_t thread, uint64_t *from, uint64_t to,
		       struct slice *part);

void slice_filter_deinit(struct slice_filter *filter);
