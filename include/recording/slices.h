/*
 * A slice is one thread for a stretch of time. A replay can be kept to a list of slices, which may
 * be as long as the recording, and so lives in a sorter (base/sorter.h). Slices do not overlap, and
 * each lies within the intervals of its thread.
 */
#pragma once

#include "base/sorter.h"

struct slice {
	uint64_t start;
	uint64_t end;
	uint32_t span; /* as in a replay_position */
	uint32_t thread;
	uint64_t mark; /* its low byte goes to the `mark` of the intervals in the slice */
};

/* An empty list, which will be in order of span and time. */
struct sorter slices_create(void);
