/*
 * Who created each thread, and whose exit may have ended a wait.
 *
 * The kernel takes down a task's events before its exit wakes anybody, so that wake-up is never
 * recorded. What is recorded is the exit, and the end of the wait. This module offers the exit that
 * fits a wait by time and kinship. Whether it fits what the thread was waiting for is decided once
 * the wait's frames have names, in lib/profile/waits/exits.h.
 */
#pragma once

#include "recording/recording.h"
#include "sched/tracker.h"

/* The bits of a sched_waker's `exit`. Exactly one of the first three is set. */
enum exit_clue {
	EXIT_OF_THREAD = 1 << 0,  /* of the waiter's own process */
	EXIT_OF_CHILD = 1 << 1,	  /* a process that the waiter's process created */
	EXIT_OF_SIBLING = 1 << 2, /* a process with the same parent, as in a pipeline */
	EXIT_AWAITED_BY_CREATOR = 1 << 3,
	EXIT_PROMPT = 1 << 4, /* the wait ended soon enough for the exit to be its likely cause */
};

/* The clues of kinship between two threads; 0 if they are not related in any of those ways. */
unsigned family_kinship(const struct recording *recording, uint32_t waiter, uint32_t other);

/*
 * Call it when a replay gives a whole interval. If that is a sleep with no seen waker, in which a
 * relative exited, it gives the last to exit. Otherwise it gives the interval's own waker.
 */
struct sched_waker family_offer_exit(const struct recording *recording,
				     const struct sched_interval *whole);
