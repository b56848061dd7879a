/*
 * What the recorder does for --fds: it looks at descriptors when capture asks (capture/fds.h). A
 * descriptor may soon be closed, and a wait soon over, so each switch of the target wakes the main
 * loop. That, and the tracing of calls, pause while they cost too much.
 *
 * A horizon is the time up to which the rings have been drained. Every function but the first takes
 * NULL, and then does nothing.
 */
#pragma once

#include "record/events/events.h"

struct fds;

/* Call it before any thread is seeded. It borrows `events`. Without /proc, it gives NULL. */
int fds_create(struct events *events, const struct options *options, struct fds **created,
	       struct error *error);
void fds_destroy(struct fds *fds);

/* Says that the events have been enabled, or will be by the command's exec. */
void fds_begin(struct fds *fds);

/* Call it after each drain up to `*horizon`. It may drain further, and then moves that on. */
int fds_poll(struct fds *fds, uint64_t *horizon, struct error *error);

/* When to poll again, at the latest. */
uint64_t fds_deadline(const struct fds *fds);

/* Whether the wake-up rings should be armed even during a pause: see record/wakeups.h. */
bool fds_wants_wakeups(const struct fds *fds);
