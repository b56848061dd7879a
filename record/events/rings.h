/*
 * Each CPU's two rings: a light one for maps, forks, exits and switch records, and a heavy one for
 * whatever has a stack. They belong to idle events on the recorder itself, and real events are
 * directed into them, so a ring outlives any thread of the target and any CPU going offline.
 *
 * A third, of one page, is a doorbell that nobody reads. Each new mapping rings it, so that the
 * recorder opens a short-lived program's files while they are still there.
 */
#pragma once

#include "record/options.h"

enum ring_kind {
	RING_LIGHT,
	RING_HEAVY,
	RING_BELL,
	RING_KIND_COUNT,
};

struct ring {
	int fd;
	void *memory;
	size_t mapped;
	uint32_t number; /* as capture knows it */
	uint64_t lost;	 /* by the events that have been closed or counted */
};

struct ring_pair {
	uint32_t cpu;
	bool selected; /* by -C */
	bool online;   /* when the rings were made */
	bool rung;     /* its doorbell is silent until rings_rearm_bells */
	struct ring rings[RING_KIND_COUNT];
};

struct ring_sizes {
	uint64_t heavy;
	uint64_t light;
};

struct rings {
	VECTOR(struct ring_pair) pairs;
	struct ring_sizes sizes;
	int epoll; /* borrowed */
};

/* The default sizes for `cpus` busy CPUs, each sampled at `rate` Hz, in this much memory. */
struct ring_sizes rings_choose_sizes(size_t cpus, uint64_t rate, uint64_t memory);

/* The next sizes to try when these cannot be locked. False if there are none. */
bool rings_shrink(struct ring_sizes *sizes, uint64_t page);

/*
 * `epoll` reports a ring that wants draining with a `data.ptr` of NULL, and a doorbell with its
 * pair, whose `rung` the caller sets. Call rings_deinit whether or not it succeeds.
 */
int rings_open(struct rings *rings, const struct options *options, int epoll, struct error *error);
void rings_deinit(struct rings *rings);

/* Drain afterwards: what rang meanwhile does not ring again. */
void rings_rearm_bells(struct rings *rings);
