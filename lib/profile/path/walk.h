/*
 * The walk back through one span. It reads the span's sleeps once, latest first, so its time only
 * ever goes back: whatever the events were, the path is continuous and has no loop.
 */
#pragma once

#include "profile/critical_path.h"

/* A time in which a thread slept, or was in an unknown state. */
struct path_sleep {
	uint64_t start;
	uint64_t end;
	uint64_t handed_at; /* when `waker` did what ended it: after `start`, and by `end` */
	uint32_t thread;
	uint32_t waker; /* or RECORDING_NONE */
	uint64_t mark;	/* a path_mark, whose `wait` is for a sleep that is not handed off */
};

/* An empty list of sleeps, in the order that the walk needs. */
struct sorter path_sleeps_create(void);

/* The time for which a thread was watched in one span. */
struct path_life {
	uint32_t span; /* the rest is stale unless this is the walk's */
	uint32_t passed_from;
	uint64_t first;
	uint64_t last;
	struct path_sleep sleep; /* the earliest that the walk has read; zeroed before that */
};

/* The caller sets all but `earliest`, which it zeroes. */
struct path_walk {
	struct critical_path *path;
	const struct recording *recording;
	struct sorter *sleeps;
	struct path_life *lives; /* by thread */
	uint32_t span;
	struct time_window window;
	struct slice earliest; /* so far; it is not in the path yet */
};

/* Adds to the path what led to `thread` being where it was at `time`, which is in its life. */
int path_walk_back(struct path_walk *walk, uint32_t thread, uint64_t time, struct error *error);
