/* Gives the kernel's records to capture, which it sets up from the header at the first of them. */
#pragma once

#include "capture/capture.h"
#include "import/import.h"
#include "lib/import/perf_data/deferred.h"
#include "lib/import/perf_data/header.h"
#include "lib/import/perf_data/modules.h"

/* Set the first three members, and zero the rest. */
struct replay {
	struct perf_header *header;
	const struct import_options *options;
	const struct event_sink *sink;

	struct modules modules;
	struct capture *capture;
	struct deferred deferred;
	bool has_off_cpu;
	struct buffer sums; /* those of --off-cpu, which wait for the end */
	bool untimed;
	uint64_t latest;
	struct id_map rings;	    /* the index in `last_seen`, by ring */
	VECTOR(uint64_t) last_seen; /* each ring's latest time, when a loss there began */
	uint64_t lost_told;	    /* the sum of the kernel's loss records */
	uint64_t lost_counted;	    /* the events' own counts, which perf reads as it finishes */
};

/* The `take` of a struct rounds, whose context is the replay. */
int replay_take(void *context, struct cursor bytes, struct error *error);
/* Fills in `outcome->unread`. */
int replay_finish(struct replay *replay, struct import_outcome *outcome, bool disordered,
		  struct error *error);
void replay_deinit(struct replay *replay);
