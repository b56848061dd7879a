/*
 * A set of lines of source code: those that a copy embeds, or those that are about to go into one.
 * It owns their text. A zeroed struct is empty.
 */
#pragma once

#include "base/string_pool.h"
#include "event/event.h"

struct line_texts {
	VECTOR(struct event_line_text) lines;
	struct hash_index by_line;
	struct hash_index by_file; /* the first line of each file */
	struct string_pool strings;
};

/* Ignores a line that it already has. Returns 0 or -ENOMEM. */
MUST_CHECK int line_texts_add(struct line_texts *texts, const struct event_line_text *line);

/* Returns NULL if the set lacks the line. With `line` 0, any line of the file will do. */
const struct event_line_text *line_texts_find(const struct line_texts *texts, uint32_t module,
					      const char *file, uint32_t line);

void line_texts_deinit(struct line_texts *texts);
