/*
 * Queues the threads that the recorder should take a snapshot of: those whose wait has no stack of
 * its own or is of an unknown kind, and those whose state is unknown because switch records were
 * lost.
 *
 * `loss_window_end` is always the field of that name in struct threads.
 */
#pragma once

#include "lib/capture/thread.h"

struct snapshot_queue {
	bool enabled;
	VECTOR(uint32_t) tids; /* some of these threads may have gone, or woken, since */
	size_t next;
};

/* Whether the thread's wait lacks a whole stack of its own. */
bool snapshot_would_add_stack(const struct thread *thread);

/* Queues the thread if it needs a snapshot. Returns 0 or -ENOMEM. */
int snapshot_queue_consider(struct snapshot_queue *queue, struct thread *thread,
			    uint64_t loss_window_end);

/* See capture_next_wait(). */
bool snapshot_queue_next(struct snapshot_queue *queue, const struct proc_tasks *tasks,
			 uint64_t loss_window_end, uint64_t before, struct capture_wait *wait);
