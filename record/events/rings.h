/*
 * Each CPU has a pair of ring buffers. The light ring takes the small records: mappings, forks,
 * exits and switches. The heavy ring takes whatever has a stack, so that a flood of stacks cannot
 * crowd out the records that exact times depend on. The one exception is in plan_merge_events().
 *
 * The rings belong to dummy events on the recorder itself, and the real events are directed into
 * them. So a ring outlives any thread of the target, and any CPU going offline.
 *
 * A third ring, of one page, is never read. It exists to wake the recorder at each new mapping, so
 * that a short-lived program's files are opened while they are still there.
 */
#pragma once

#include "record/options.h"

enum ring_kind {
	RING_LIGHT,
	RING_HEAVY,
	RING_WAKEUP, /* the rings before it are the ones that are read */
	RING_KIND_COUNT,
};

struct ring {
	int fd;
	void *memory;
	size_t mapped;
	uint32_t number; /* as capture knows it */
	uint64_t lost;	 /* records lost by the events whose losses have been read so far */
};

struct ring_pair {
	uint32_t cpu;
	bool selected; /* by -C */
	bool online;   /* when the rings were made */
	bool woke;     /* its wake-up ring has fired, and is silent until rings_rearm_wakeups */
	/* For hotplug.c: the generation of the CPU that its events were opened on, or 0. */
	uint64_t generation;
	struct ring rings[RING_KIND_COUNT];
};

struct ring_sizes {
	uint64_t heavy;
	uint64_t light;
};

struct rings {
	VECTOR(struct ring_pair) pairs;
	struct ring_sizes sizes;
	bool inherited_on_many; /* tasks inherit the events of many CPUs: see plan_merge_events */
	int epoll;		/* borrowed */
};

/* The default sizes for `cpus` busy CPUs, each sampled at `rate` Hz, in this much memory. */
struct ring_sizes rings_choose_sizes(size_t cpus, uint64_t rate, uint64_t memory);

/* The next sizes to try when these cannot be locked. False if there are none. */
bool rings_shrink(struct ring_sizes *sizes, uint64_t page);

/*
 * Maps the rings and adds them to `epoll`. A ring that needs draining is reported with a `data.ptr`
 * of NULL. A wake-up ring is reported with its pair, whose `woke` the caller then sets. Call
 * rings_deinit whether or not it succeeds.
 */
int rings_open(struct rings *rings, const struct options *options, int epoll, struct error *error);
void rings_deinit(struct rings *rings);

/* Drain afterwards: a mapping made while a wake-up ring was silent does not fire it again. */
void rings_rearm_wakeups(struct rings *rings);
