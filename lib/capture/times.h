/*
 * Decides when to read the kernel's totals of running and queued time for each thread, and sends
 * the differences between readings as EVENT_TASK_TIMES.
 */
#pragma once

#include "lib/capture/thread.h"

struct times {
	struct sender *sender;
	const struct capture_probe *probe;
	VECTOR(uint32_t) active; /* tids whose totals may have moved; some may have gone since */
	uint64_t due;		 /* when the next poll has something to read */
	uint32_t misses; /* how many young threads in a row were gone when their exit was seen */
};

/* Notes that the thread has run, so that a poll will read it. Returns 0 or -ENOMEM. */
int times_note_activity(struct times *times, struct thread *thread);

/* Reads one thread now. */
int times_read(struct times *times, struct thread *thread, uint64_t time, struct error *error);

/* Reads a thread that has exited, unless that is nearly sure to be too late. */
int times_read_last(struct times *times, struct thread *thread, uint64_t time, struct error *error);

/* See capture_poll_times(). */
int times_poll(struct times *times, const struct proc_tasks *tasks, uint64_t now, bool all,
	       struct error *error);

/* Forgets the warm-up's readings, and makes every thread due. Returns 0 or -ENOMEM. */
int times_restart(struct times *times, const struct proc_tasks *tasks);
