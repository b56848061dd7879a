/*
 * The counters of --count and --count-config, which are read at intervals and never sampled. Call
 * counters_open, counters_begin, then counters_poll at each deadline, and counters_finish. Zeroed
 * counters count nothing, and every call on them does nothing.
 */
#pragma once

#include "record/counters/placement.h"

struct counters {
	struct counter_plan plan;
	struct placement placement;
	VECTOR(struct counter_delta) deltas; /* by source */
	struct capture *capture;
	const struct event_sink *sink;
	uint64_t interval; /* 0 when there is nothing to count */
	uint64_t since;	   /* the last reading, or the start */
	uint64_t due;
	bool warming_up; /* the first reading ends the delay of -D, and is not sent */
	bool by_cpu;	 /* each CPU has its own readings in the recording */
	bool all_read;	 /* the last reading got every group */
};

/*
 * Opens the counters and declares their sources, whose ids follow those of the sampled events. It
 * borrows every argument, and `counters` must not move.
 */
int counters_open(struct counters *counters, const struct target *target,
		  const struct events *events, pid_t command, const struct event_sink *sink,
		  struct error *error);

/* Enables them. What they count before `start` is dropped. */
void counters_begin(struct counters *counters, uint64_t start);

uint64_t counters_deadline(const struct counters *counters);

/*
 * Reads the counters if that is due, and says in `sent` whether readings went into the recording.
 * Call it after a drain up to `now`. While the output is `stalled` it reads nothing, so that the
 * counts are not discarded but go into a later reading.
 */
int counters_poll(struct counters *counters, uint64_t now, bool stalled, bool *sent,
		  struct error *error);

/* Takes a reading before it is due, so that none spans the end of a segment. */
int counters_flush(struct counters *counters, uint64_t now, struct error *error);

/* Sends the last readings. */
int counters_finish(struct counters *counters, uint64_t now, struct error *error);

void counters_deinit(struct counters *counters);
