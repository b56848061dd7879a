/*
 * When a segment must end for the sake of --last and --rotate. The flight recorder forgets a
 * segment at a time, so its segments are a small part of what it keeps.
 */
#pragma once

#include "record/options.h"
#include "record/output/output.h"

enum boundary {
	BOUNDARY_NONE,
	BOUNDARY_SEGMENT,
	BOUNDARY_FILE, /* a segment that also ends a rotated file or a dump */
};

struct boundaries {
	enum boundary timed; /* what falls due every `period` */
	uint64_t period;
	uint64_t due;	    /* or CLOCK_NEVER */
	uint64_t file_size; /* 0 for no limit */
	uint64_t files;	    /* that have been ended */
	bool file_wanted;   /* set by the caller, after a signal */
};

struct boundaries boundaries_from(const struct options *options, uint64_t start);

/* The caller must act on the answer. Boundaries that were missed are not made up for. */
enum boundary boundaries_take(struct boundaries *boundaries, uint64_t now,
			      const struct output_status *status);
