/*
 * The last step of capture: sends events to the sink. It numbers the segments, repeats the
 * declarations at the start of each, and holds the counts that describe the recording. Before the
 * first segment (the warm-up) it drops every event.
 */
#pragma once

#include "base/string_pool.h"
#include "capture/capture.h"
#include "lib/capture/held_events.h"

#define NEVER UINT64_MAX

struct sender {
	const struct event_sink *sink;
	uint64_t recording;  /* see struct event_segment */
	uint64_t segments;   /* how many have started */
	uint64_t start_time; /* of the first segment; NEVER until it is known */
	struct capture_counts counts;
	VECTOR(struct event) declarations;
	struct string_pool declared_text;
	struct held_events held; /* while it has any, timed events join them */
};

static inline int sender_send(struct sender *sender, const struct event *event, struct error *error)
{
	if (unlikely(sender->held.queue.count) && event_is_timed(event->type))
		return held_events_add(&sender->held, event);
	return likely(sender->segments) ? event_send(sender->sink, event, error) : 0;
}

/* See capture_declare(). */
int sender_declare(struct sender *sender, const struct event *event, struct error *error);

/* Sends `amount`, unless it is 0, under the name `prefix` + `kind`. It then resets `amount`. */
int sender_tally(struct sender *sender, const char *prefix, const char *kind, uint64_t *amount,
		 struct error *error);

/* Sends EVENT_SEGMENT and the declarations. The first call also resets the counts. */
int sender_start_segment(struct sender *sender, uint64_t time, struct error *error);
void sender_deinit(struct sender *sender);
