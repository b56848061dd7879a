/*
 * One thread's states: what each event does to its open interval, and which intervals come out.
 * tracker.c decides which thread an event is about, and when an old tid is a new thread.
 */
#pragma once

#include "base/id_map.h"
#include "lib/sched/loss_windows.h"
#include "sched/tracker.h"

struct tracked {
	struct sched_interval open; /* once it is gone, `start` is the time of its exit */
	uint32_t pid;
	uint32_t tid;
	uint32_t last_cpu;
	bool watched; /* it has an open interval */
	bool gone;
	bool assumed; /* no switch showed its state, so the next one may correct it */
};

struct sched_tracker {
	struct sched_listener listener;
	VECTOR(struct tracked) threads;
	struct id_map by_tid;
	struct loss_windows lost;
	bool has_switches;
	bool has_unwatched_cpus;
};

static inline struct tracked *tracked_find(const struct sched_tracker *tracker, uint32_t tid)
{
	const uint32_t *index = id_map_find(&tracker->by_tid, tid);
	return index ? &tracker->threads.items[*index] : NULL;
}

/* Opens its first interval, in an unknown state. */
void tracked_watch(struct tracked *tracked, const struct event *event);

/* Takes an event about this thread. */
int tracked_take(const struct sched_tracker *tracker, struct tracked *tracked,
		 const struct event *event, struct error *error);

/* See sched_tracker_set_fd(). */
void tracked_set_fd(const struct sched_tracker *tracker, struct tracked *tracked, uint64_t time,
		    uint32_t fd);

/*
 * Both end the life of a thread whose exit was not seen. The first keeps the state of its open
 * interval. The second is for when a new thread has its tid, and makes that state unknown.
 */
int tracked_cut(const struct sched_tracker *tracker, struct tracked *tracked, uint64_t time,
		struct error *error);
int tracked_replace(const struct sched_tracker *tracker, struct tracked *tracked, uint64_t time,
		    struct error *error);
