/*
 * The counters of --count and --count-config. In order: open, begin, tend at each deadline, finish.
 * Zeroed counters count nothing, and every call on them does nothing.
 */
#pragma once

#include "record/counters/stations.h"

struct counters {
	struct selection selection;
	struct stations stations;
	VECTOR(struct movement) movements; /* by source */
	struct capture *capture;
	const struct event_sink *sink;
	uint64_t interval; /* 0 when there is nothing to count */
	uint64_t since;	   /* the last reading, or the start */
	uint64_t due;
	bool warming_up; /* the first reading ends the delay of -D, and is not sent */
	bool by_cpu;	 /* each CPU has its own readings in the recording */
	bool all_read;	 /* the last reading got every group */
};

/* Declares the sources, after the plan's. All is borrowed, and the counters must not move. */
int counters_open(struct counters *counters, const struct target *target,
		  const struct events *events, pid_t command, const struct event_sink *sink,
		  struct error *error);

/* Enables them. What they count before `start` is dropped. */
void counters_begin(struct counters *counters, uint64_t start);

uint64_t counters_deadline(const struct counters *counters);

/*
 * Call it after a drain up to `now`. Gives 1 if it sent readings, else 0 or a negative errno. While
 * the output is `stalled` it reads nothing, so that a later reading has it all.
 */
int counters_tend(struct counters *counters, uint64_t now, bool stalled, bool *sent,
		  struct error *error);

/* Sends readings out of turn, so that none spans the end of a segment. */
int counters_flush(struct counters *counters, uint64_t now, struct error *error);

/* Sends the last readings. */
int counters_finish(struct counters *counters, uint64_t now, struct error *error);

void counters_deinit(struct counters *counters);
