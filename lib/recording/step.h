/* What passes from the reader to a replay, either directly or by way of the spool. */
#pragma once

#include "event/event.h"

enum step_kind {
	STEP_EVENT,
	STEP_SPAN_BEGINS,
	STEP_SPAN_ENDS, /* at `event.time` */
};

struct step {
	/* With the recording's stack and strings, but its own segment's id for a source. */
	struct event event;
	enum step_kind kind;
	uint32_t source; /* the recording's, for a sample, a counter or a source */
	/* What is known of the span so far. */
	uint32_t on_cpu_source;
	uint32_t has_switches;
};

struct step_sink {
	int (*take)(void *context, const struct step *step, struct error *error);
	void *context;
};
