/*
 * In a pool of N threads that wake one another, each stack has N * N sums if wakers are told apart,
 * and a long recording comes upon them all. So once there are many pairs of waiter and waker, a new
 * pair keeps only as much of its waker as the result will show (enum profile_waker_detail).
 */
#pragma once

#include "base/id_map.h"
#include "profile/profile.h"

/* Zeroed is empty. */
struct waker_groups {
	struct id_map pairs;	 /* that are kept apart */
	struct id_map wakes;	 /* those in the profile, by waker and stack */
	struct id_map namesakes; /* by process and name: the thread that stands for them all */
};

/*
 * Adds to the profile's `wakes`, and then edits the waker of the wait, which must be a known
 * thread. Gives 0 or -ENOMEM.
 */
int waker_groups_apply(struct waker_groups *groups, struct profile *profile,
		       struct sched_interval *wait);

void waker_groups_deinit(struct waker_groups *groups);
