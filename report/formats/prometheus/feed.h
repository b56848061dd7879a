/* A sink that adds a stream of events to metrics as it goes by, and keeps none of it. */
#pragma once

#include "report/formats/prometheus/metrics.h"

/* The caller sets `warn`, and zeroes the rest. It must not move. */
struct feed {
	void (*warn)(const char *sentence);

	struct event_sink sink;
	struct metrics metrics;
	struct sched_tracker *tracker;
	struct id_map indexes; /* in the metrics, by the stream's source id */
	struct string_pool warned;
	uint64_t recording;
	uint64_t last_time;
	uint64_t last_reading;
	bool changed; /* an interval has ended since the caller cleared this */
	bool ended;   /* the last event was a clean finish */
};

/* Gives 0 or -ENOMEM. */
MUST_CHECK int feed_init(struct feed *feed);
void feed_deinit(struct feed *feed);
