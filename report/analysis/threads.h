/* Which threads a report lists, and which of them were starved of CPU. */
#pragma once

#include "profile/weights.h"

/* AUTO_VECTOR releases it. */
struct thread_list {
	VECTOR(const struct profile_thread *) threads;
};

/*
 * Fills a zeroed list with the threads that have anything left after the filters, busiest first.
 * Gives 0 or -ENOMEM.
 */
MUST_CHECK int thread_list_build(struct thread_list *list, const struct profile *profile);

/* Removes the threads that were not starved, and puts those that queued longest first. */
void thread_list_keep_starved(struct thread_list *list);

/*
 * The thread's time in the run queue: the larger of two figures, since each may be too low. Switch
 * records miss the queueing after a wake-up that was not seen, and the kernel's own count
 * (schedstat) may cover only a part of the thread's life.
 */
uint64_t thread_queued(const struct profile_thread *thread);

/* Whether it queued for at least 10 ms, a tenth of its life, and half of its running time. */
bool thread_is_starved(const struct profile_thread *thread);
