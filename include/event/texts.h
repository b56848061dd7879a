/* An event only borrows its texts. These keep them for longer, and make the text of a note. */
#pragma once

#include "base/string_pool.h"
#include "event/event.h"

/*
 * Each points the texts at the pool's copies, so that equal texts have equal pointers. NULL becomes
 * "". They give 0 or -ENOMEM.
 */
int event_keep_text(struct string_pool *pool, const char **text);
int event_keep_source_texts(struct string_pool *pool, struct event_source *source);
/* For an info, a source, a note, a tally or a task. Other events are left as they are. */
int event_keep_texts(struct string_pool *pool, struct event *event);

/* Sends an EVENT_NOTE, cut to 1,023 bytes. */
int event_send_note(const struct event_sink *sink, struct error *error, const char *format, ...)
	PRINTF_LIKE(3, 4);
