/*
 * What the recorder does about waits, beside draining the rings: it thins stack capture in a storm
 * of switches, takes snapshots of blocked threads whose wait has no stack, and reads the kernel's
 * own accounting of each thread. It is not needed with --no-sched.
 */
#pragma once

#include "capture/capture.h"

struct waits_settings {
	bool switch_stacks; /* an event takes a stack at each switch */
	bool snapshots;	    /* false for --call-graph none */
};

struct waits;

/* Borrows `capture`. Gives NULL when memory runs out. */
struct waits *waits_create(struct capture *capture, const struct waits_settings *settings);
void waits_destroy(struct waits *waits);

/*
 * Each event that takes stacks at switches or wakings has a cheap twin, which stands in for it
 * during a storm. This turns a copy of the event's attr and role into its twin's. Open the twin
 * wherever the event is opened, into the same ring, and never enable it.
 */
void waits_make_twin(struct perf_event_attr *attr, enum capture_role *role);

/* Borrows the descriptors of an event and its twin. Gives 0 or -ENOMEM. */
int waits_add_twins(struct waits *waits, int event_fd, int twin_fd);
/* Before closing them early. */
void waits_remove_twins(struct waits *waits, int event_fd);

/* Call it after each capture_drain, with that horizon. It may drain again, up to the present. */
int waits_tend(struct waits *waits, uint64_t horizon, struct error *error);

/* The time by which the rings should be drained and waits_tend called again. */
uint64_t waits_deadline(const struct waits *waits);

/* Takes the last readings: after the last drain, and before the command is reaped. */
int waits_finish(struct waits *waits, uint64_t horizon, struct error *error);
