/*
 * What the recorder does about waits, besides draining the rings: it subsamples stacks in a storm
 * of switches, takes snapshots of blocked threads whose wait has no stack, and reads the kernel's
 * own accounting of each thread. It is not needed with --no-sched.
 *
 * A horizon is the time up to which the rings have been drained.
 */
#pragma once

#include "record/events/events.h"

struct waits;

/*
 * It borrows `events`, with their plan and capture. `snapshots` is false for --call-graph none.
 * Gives NULL when memory runs out.
 */
struct waits *waits_create(struct events *events, bool snapshots);
void waits_destroy(struct waits *waits);

/* Call it after each capture_drain, with that horizon. It may drain again, up to the present. */
int waits_poll(struct waits *waits, uint64_t horizon, struct error *error);

/* The time by which the rings should be drained and waits_poll called again. */
uint64_t waits_deadline(const struct waits *waits);

/* Takes the last readings: after the last drain, and before the command is reaped. */
int waits_finish(struct waits *waits, uint64_t horizon, struct error *error);
