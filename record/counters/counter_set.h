/*
 * A counter set is the counters that are open at one place: on a thread, on a CPU, or on a thread
 * while it runs on one CPU. It owns their descriptors, and remembers their last readings.
 */
#pragma once

#include "record/counters/counter_plan.h"

struct open_counter {
	int fd;
	uint32_t source;
	uint64_t value; /* at the last reading */
};

struct open_group {
	const struct counter_group *group;
	size_t first; /* in `counters` */
	uint64_t enabled;
	uint64_t running;
	uint64_t clock;
};

/* The caller fills in the first part, and zeroes the rest. */
struct counter_set {
	int tid;    /* -1 for whatever runs on `cpu` */
	int cpu;    /* -1 for wherever `tid` runs */
	int cgroup; /* a borrowed cgroup, to count only its tasks on the CPU; or -1 */
	bool wait_for_exec;
	bool uncore;

	VECTOR(struct open_group) groups;
	VECTOR(struct open_counter) counters;
	/*
	 * A dummy event, in every set that has a CPU, which serves two purposes.
	 *
	 * The kernel counts a thread's counter as enabled while the thread runs on any CPU. The
	 * dummy is never multiplexed, so its running time is the time spent on this CPU, which
	 * scaling needs.
	 *
	 * On a whole CPU it stops for good, as the counters do, when the CPU goes offline. That is
	 * how we notice.
	 */
	int clock;
	bool has_clock;
};

/* How much a source has counted since its last reading, summed over counter sets. */
struct counter_delta {
	uint64_t value;
	uint64_t enabled;
	uint64_t running;
	bool read;
};

/* Opens the group disabled, or else gives the kernel's negative errno and opens none of it. */
int counter_set_add(struct counter_set *set, const struct counter_group *group);
void counter_set_enable(const struct counter_set *set);

/*
 * Adds to `deltas`, which is indexed by source. False if a group could not be read; the next
 * reading then includes what this one missed.
 */
bool counter_set_read(struct counter_set *set, struct counter_delta *deltas);

/* Whether the set is on a whole CPU that has been offline, and so must be opened again. */
bool counter_set_is_stale(const struct counter_set *set);

/* Keeps the fields that the caller filled in, so that the set can be opened again. */
void counter_set_close(struct counter_set *set);
