/* An event only borrows its strings. These functions copy them for a sink that keeps the event. */
#pragma once

#include "base/string_pool.h"
#include "event/event.h"

/*
 * Each replaces strings with the pool's copies, so that equal strings have equal pointers. NULL
 * becomes "". They return 0 or -ENOMEM.
 */
int event_keep_text(struct string_pool *pool, const char **text);
/* Copies the string fields in the table of records; not the names of frames, symbols or lines. */
int event_keep_texts(struct string_pool *pool, struct event *event);

/* Formats and sends an EVENT_NOTE that quotes no input. Its text is cut to 1,023 bytes. */
int event_send_note(const struct event_sink *sink, struct error *error, const char *format, ...)
	PRINTF_LIKE(3, 4);
