/* A stage in an event stream that removes host and user names, arguments and directories. */
#pragma once

#include "base/buffer.h"
#include "base/vector.h"
#include "event/event.h"

/* Set `next`, the sink that gets the redacted events, and zero the rest. */
struct redactor {
	const struct event_sink *next;
	VECTOR(const char *) names; /* of hosts and users */
	VECTOR(bool) holds_scripts; /* by module: its names may have relative paths */
	struct buffer text;
	struct buffer spare;
};

/*
 * Call this with each EVENT_INFO of every input before the stream starts, so that the names of
 * hosts and users can be removed from notes. The value is borrowed until redactor_deinit().
 */
int redactor_learn(struct redactor *redactor, const struct event_info *info);

/* An event_sink's `take`, whose context is the redactor. */
int redactor_take(void *context, const struct event *event, struct error *error);

void redactor_deinit(struct redactor *redactor);
