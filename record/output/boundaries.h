/*
 * Decides when a segment must end for --last and --rotate. The flight recorder (--last) discards a
 * whole segment at a time, so each is a small part of what it keeps. It does no I/O.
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
	uint64_t due;	     /* or CLOCK_NEVER */
	uint64_t file_size;  /* 0 for no limit */
	uint64_t files;	     /* that have been ended */
	bool dump_requested; /* set by the caller, after a signal */
};

struct boundaries boundaries_from(const struct options *options, uint64_t start);

/*
 * Gives the boundary that is due, and counts it as crossed. Several that are overdue count as one.
 */
enum boundary boundaries_take(struct boundaries *boundaries, uint64_t now,
			      const struct output_status *status);
