/*
 * Gives the trace a track for the critical path, with a slice for each of its stays on a thread.
 * Viewers have no other way to mark some slices of many tracks.
 */
#pragma once

#include "report/report.h"
#include "report/text/value.h"

enum {
	PATH_TRACK_PID = 1 << 30 /* the kernel's own ids end at 1 << 22 */
};

struct path_stay {
	uint64_t start;
	uint64_t end;
	uint32_t thread;
	const char *name; /* of its command or its thread; safe to print */
	const char *hand_off;
	bool guessed;
	bool has_unexplained_wait;
};

/*
 * Lends `take` each stay on a thread that the filters show. With no weight given, it does so only
 * for a run that ended and whose path has a hand-off. With another weight it does nothing.
 */
int path_track_run(struct report *report, int (*take)(void *context, const struct path_stay *stay),
		   void *context, struct error *error);
