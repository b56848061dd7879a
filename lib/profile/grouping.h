/*
 * GROUP_BY_PROCESS: the samples of a process's threads are summed together, so that a pool of
 * threads that run the same code takes the memory of one.
 *
 * Running time is still shared out thread by thread, which needs each thread's total of samples. So
 * a sample is added twice: without its stack to its own thread, and with it to the first thread of
 * its process. The process's sum is not marked `on_cpu` during the sharing, so that the sample does
 * not count twice. Afterwards it takes over the time, and the thread's total is emptied.
 */
#pragma once

#include "base/id_map.h"
#include "lib/profile/sums.h"

/* Zeroed is empty. */
struct grouping {
	struct id_map first_threads; /* by process id */
	VECTOR(struct sum) totals;   /* by thread, since its name or its event last changed */
};

/* Only a clock's samples say by themselves how much running time they stand for. */
static inline bool grouping_takes(const struct profile *profile, const struct profile_entry *entry)
{
	const struct recording *recording = profile->recording;
	return profile->group_by == GROUP_BY_PROCESS && entry->on_cpu && entry->period &&
	       !entry->value_count &&
	       recording->sources.items[entry->source].is.unit == UNIT_NANOSECONDS &&
	       recording->threads.items[entry->thread].pid;
}

/* Adds `sample` to its thread's total, and makes it its process's. These give 0 or -ENOMEM. */
int grouping_split(struct grouping *grouping, const struct recording *recording, struct sums *sums,
		   struct sum *sample);

/* Puts the last totals into `sums`, once the replay is over. */
int grouping_flush(struct grouping *grouping, struct sums *sums);

/* Moves the running time from the threads' totals to the processes' sums. */
int grouping_finish(struct sums *sums, const struct profile *profile);

void grouping_deinit(struct grouping *grouping);
