/*
 * What the recorder does about waits, besides draining the rings: it subsamples stacks in a storm
 * of switches, takes snapshots of blocked threads whose wait has no stack, and reads the kernel's
 * own accounting of each thread. It is not needed with --no-sched.
 *
 * A horizon is the time up to which the rings have been drained.
 */
#pragma once

#include "capture/capture.h"

struct waits;

/*
 * `switch_stacks` says that an event takes a stack at each switch, and `snapshots` is false for
 * --call-graph none. It borrows `capture`, and gives NULL when memory runs out.
 */
struct waits *waits_create(struct capture *capture, bool switch_stacks, bool snapshots);
void waits_destroy(struct waits *waits);

enum storm_event {
	STORM_EVENT_SUBSAMPLE, /* a few of the hits, with their stacks */
	STORM_EVENT_NO_STACKS, /* every hit, without its stack */
};

/*
 * Each event that takes stacks at switches or wakings has cheaper storm events, which replace it
 * during a storm. This turns a copy of the full event's attr into a storm event's. Open that
 * wherever the full event is opened, into the same ring, and leave enabling it to this module.
 */
void waits_make_storm_event(struct perf_event_attr *attr, enum storm_event kind);

/* Borrows the descriptors of a full event and one of its storm events. Gives 0 or -ENOMEM. */
int waits_add_pair(struct waits *waits, int full_fd, int storm_fd);
/* Call it before closing a full event while the recording goes on. */
void waits_remove_pair(struct waits *waits, int full_fd);

/* Call it after each capture_drain, with that horizon. It may drain again, up to the present. */
int waits_poll(struct waits *waits, uint64_t horizon, struct error *error);

/* The time by which the rings should be drained and waits_poll called again. */
uint64_t waits_deadline(const struct waits *waits);

/* Takes the last readings: after the last drain, and before the command is reaped. */
int waits_finish(struct waits *waits, uint64_t horizon, struct error *error);
