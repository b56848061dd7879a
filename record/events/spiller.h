/*
 * A thread that keeps the rings from overflowing while the draining thread is held up, typically by
 * the first read of a large file. It moves their records into memory, up to a limit, and they are
 * handled later as if they had stayed in the rings.
 *
 * It runs only on a timer that the draining thread starts when it wakes, and stops when it goes
 * back to sleep. That is usually before the first tick.
 */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "capture/capture.h"

/* A zeroed one is not running, and every call but spiller_start then does nothing. */
struct spiller {
	bool running;
	atomic_bool stopping;
	int timer;
	uint64_t set_at; /* 0 while it is stopped */
	pthread_t thread;
	struct capture *capture; /* borrowed */
	size_t bytes_max;
};

/*
 * The thread inherits the caller's priority and blocked signals. If it cannot be started, the rings
 * have only their own room, and what they lose is counted as ever.
 */
void spiller_start(struct spiller *spiller, struct capture *capture);
void spiller_stop(struct spiller *spiller);

/* Say that the draining thread is at work from now on, or that it will sleep for at most `ns`. */
void spiller_note_wake(struct spiller *spiller, uint64_t now);
void spiller_note_sleep(struct spiller *spiller, uint64_t ns);
