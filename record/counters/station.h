/* The counters that are open at one place: on a thread, on a CPU, or on a thread while on a CPU. */
#pragma once

#include "record/counters/selection.h"

struct station_counter {
	int fd;
	uint32_t source;
	uint64_t value; /* at the last reading */
};

struct station_group {
	const struct counter_group *group;
	size_t first; /* in `counters` */
	uint64_t enabled;
	uint64_t running;
	uint64_t clock;
};

/* The caller fills in the first part, and zeroes the rest. */
struct station {
	int tid;    /* -1 for whatever runs on `cpu` */
	int cpu;    /* -1 for wherever `tid` runs */
	int cgroup; /* a borrowed directory that narrows a whole CPU, or -1 */
	bool wait_for_exec;
	bool uncore;

	VECTOR(struct station_group) groups;
	VECTOR(struct station_counter) counters;
	/*
	 * An event that is never multiplexed, on a place with a CPU. The kernel calls a thread's
	 * counter enabled while the thread runs anywhere, so this gives the time that it ran here.
	 * On a whole CPU it stops for good, with the counters, when the CPU goes offline.
	 */
	int clock;
	bool has_clock;
};

/* How far a source moved. */
struct movement {
	uint64_t value;
	uint64_t enabled;
	uint64_t running;
	bool read;
};

/* Opens the group disabled, or else gives the kernel's negative errno and opens none of it. */
int station_add(struct station *station, const struct counter_group *group);
void station_enable(const struct station *station);

/* Adds to `movements`, by source. False if a group could not be read; the next reading makes up. */
bool station_read(struct station *station, struct movement *movements);

/* Whether it is on a whole CPU and needs opening again, since that has been offline. */
bool station_is_dead(const struct station *station);

/* Leaves the first part, so that it can be opened again. */
void station_close(struct station *station);
