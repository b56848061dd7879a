/* Gives the kernel's records to capture, which it sets up from the header at the first of them. */
#pragma once

#include "capture/capture.h"
#include "import/import.h"
#include "lib/import/perf_data/header.h"
#include "lib/import/perf_data/modules.h"

/* Start it with the first three set. */
struct replay {
	struct perf_header *header;
	const struct import_options *options;
	const struct event_sink *sink;

	struct modules *modules;
	struct capture *capture;
	bool untimed;
	uint64_t latest;
	struct id_map rings;	    /* an index in `last_seen` */
	VECTOR(uint64_t) last_seen; /* a loss is reported at its end, and began after this */
	uint64_t lost_told;	    /* by the kernel's records */
	uint64_t lost_counted;	    /* by the events, which perf reads as it finishes */
};

/* For struct rounds. */
int replay_take(void *context, struct cursor bytes, struct error *error);
int replay_finish(struct replay *replay, const struct import_outcome *outcome, bool disordered,
		  struct error *error);
void replay_deinit(struct replay *replay);
