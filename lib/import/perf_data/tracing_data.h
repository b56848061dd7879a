/*
 * Reads the tracing data of a perf.data, which is a copy of the `format` file in tracefs of each
 * tracepoint that was recorded. Zeroed is empty.
 */
#pragma once

#include <linux/perf_event.h>

#include "base/cursor.h"
#include "base/string_pool.h"
#include "base/vector.h"

struct recorded_tracepoint {
	uint64_t id;
	const char *name; /* "sched:sched_switch" */
	const char *format;
};

struct tracing_data {
	VECTOR(struct recorded_tracepoint) tracepoints;
	struct string_pool texts;
};

/* Adds to `unread` for each part that is malformed. Returns 0 or -ENOMEM. */
int tracing_data_read(struct tracing_data *data, struct cursor section, uint64_t *unread);

/* Returns NULL if the event is not a tracepoint, or if the data does not describe it. */
const struct recorded_tracepoint *tracing_data_find(const struct tracing_data *data,
						    const struct perf_event_attr *attr);

void tracing_data_deinit(struct tracing_data *data);
