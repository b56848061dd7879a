/*
 * A probe is an event that the recorder opens on itself, to learn whether the kernel accepts it.
 * Closing the last event on a tracepoint takes the kernel tens of milliseconds, so the probes of
 * tracepoints stay open until the real events are closed too. Zeroed is empty.
 */
#pragma once

#include <stdbool.h>

#include "base/vector.h"
#include "record/events/perf_call.h"

struct probes {
	VECTOR(int) fds;
};

/* Takes the descriptor of a probe that `attr` opened, and keeps or closes it. 0 or -ENOMEM. */
int probes_adopt(struct probes *probes, const struct perf_event_attr *attr, int fd);

/* Gives 0 if the kernel accepts the event, or else a negative errno. */
int probes_try(struct probes *probes, const struct perf_event_attr *attr);

void probes_close(struct probes *probes);
