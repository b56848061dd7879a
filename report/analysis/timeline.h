/*
 * The samples and changes of state that a weight and the filters select, in order of time, and in
 * bounded memory.
 *
 * A replay gives intervals as they end, not as they start. So the walk holds each event back for a
 * batch or two, which puts most of them in order. The few that arrive later still, such as long
 * waits, are found by an earlier replay, sorted (base/sorter.h), and merged in.
 */
#pragma once

#include "base/sorter.h"
#include "profile/timeline.h"

struct timeline_command_line {
	uint64_t time;
	uint32_t thread;
	bool truncated;
	char *text; /* the walk's own copy */
};

struct timeline_event {
	uint64_t number; /* in the order of the replay */
	bool is_sample;
	bool is_command_line;
	union {
		struct replay_sample sample;
		struct sched_interval interval;
		struct timeline_command_line command_line;
	};
};

/* Zeroed but for the first five fields, it is ready. */
struct timeline_walk {
	const struct profile_matcher *matcher;
	const struct profile_query *query;
	bool every_state; /* whatever the weight is */
	uint64_t limit;	  /* only this many events are wanted */
	size_t batch;	  /* in events */
	uint64_t count;	  /* of all the events, whatever the limit */
	struct sorter late;
	bool with_command_lines; /* set it to get those too, if `every_state` is set */
};

/* Replays the recording to count the events and find the late ones. */
MUST_CHECK int timeline_walk_prepare(struct timeline_walk *walk, struct error *error);

/* Replays it as far as the limit needs, and gives each event to `take`. */
MUST_CHECK int timeline_walk_run(struct timeline_walk *walk,
				 int (*take)(void *context, const struct timeline_event *event),
				 void *context, struct error *error);

void timeline_walk_deinit(struct timeline_walk *walk);
