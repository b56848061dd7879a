/*
 * Weights that have no times, summed by event, thread and stack. Nothing is sent until the input
 * ends, since only then is it known which events have threads. Zeroed is empty.
 */
#pragma once

#include "lib/import/emitter.h"

/* What the input says of a thread, which may be nothing. */
struct totals_thread {
	uint32_t comm; /* in `texts` */
	uint32_t pid;
	uint32_t tid;
};

struct total {
	struct totals_thread thread;
	uint32_t source;
	uint32_t stack;
	uint64_t count;
	uint64_t period;
};

struct totals {
	struct string_pool texts;
	VECTOR(struct event_source) sources;
	VECTOR(struct total) all;
	struct hash_index index;
	const char *program; /* stands for a thread of which nothing is known; may be NULL */
};

/* Copies the source and its strings, and gives it the next id. */
int totals_add_source(struct totals *totals, struct event_source source, uint32_t *id,
		      struct error *error);

int totals_add(struct totals *totals, struct total total, struct error *error);

/* Forgets the weights, and keeps the sources. */
void totals_clear(struct totals *totals);

/* Sends the sources, the threads and the samples. The segment must be open. */
int totals_send(struct totals *totals, const struct event_sink *sink, uint64_t time,
		struct error *error);

void totals_deinit(struct totals *totals);
