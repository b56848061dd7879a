/* Reads the inputs into a profile: finds where runs begin and end, and routes each event. */
#pragma once

#include "lib/profile/load/catalog.h"
#include "lib/profile/load/collector.h"

/* Sees each event once it has been taken, with the profile's stack ids, and its thread. */
struct loader_tap {
	int (*take)(void *context, const struct event *event, uint32_t thread, struct error *error);
	void *context;
};

struct run_span {
	uint32_t recording;
	uint64_t start;
	uint64_t end;
};

struct loader {
	struct loader_tap tap; /* may be set before loading */
	struct profile *profile;
	struct catalog catalog;
	struct collector collector;
	struct id_map recordings;      /* from their ids to their numbers, from 1 */
	VECTOR(uint64_t) origins;      /* their starts */
	VECTOR(struct run_span) spans; /* clipped to --time */
	bool in_run;
	struct event_segment segment;
	uint64_t run_start;
	uint64_t run_end;
};

/*
 * Fills a zeroed loader and a zeroed profile, whose timeline is left in order of arrival. Both must
 * be released even after a failure.
 */
int loader_load(struct loader *loader, struct profile *profile,
		const struct profile_options *options, struct error *error);
void loader_deinit(struct loader *loader);
