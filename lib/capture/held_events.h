/*
 * A queue of timed events with copies of what they borrowed. It lets an event be completed after
 * later ones have been made, and still reach the sink in order. Zeroed is empty.
 */
#pragma once

#include "base/vector.h"
#include "event/event.h"

struct held_event {
	struct event event;
	void *copy;
};

struct held_events {
	VECTOR(struct held_event) queue;
	uint64_t released; /* events are numbered from 0, so this is the number of the first */
};

static inline uint64_t held_events_next_number(const struct held_events *held)
{
	return held->released + held->queue.count;
}

/* Both return 0 or -ENOMEM. */
int held_events_add(struct held_events *held, const struct event *event);
int held_events_replace(struct held_events *held, uint64_t number, const struct event *event);

/* Sends those whose number is below `end`. */
int held_events_release(struct held_events *held, uint64_t end, const struct event_sink *sink,
			struct error *error);
void held_events_deinit(struct held_events *held);
