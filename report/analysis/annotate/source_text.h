/* The contents of a source file, by line. Zeroed is empty. */
#pragma once

#include "base/buffer.h"
#include "base/vector.h"

struct source_text {
	struct buffer bytes;	 /* as the file has them */
	VECTOR(uint32_t) starts; /* of each line, and then the end of the last */
};

/* Finds the lines in `bytes`, which must be under 4 GiB. Gives 0 or -ENOMEM. */
MUST_CHECK int source_text_index(struct source_text *text);

static inline size_t source_text_line_count(const struct source_text *text)
{
	return text->starts.count ? text->starts.count - 1 : 0;
}

/*
 * Appends the line numbered `line`, from 1, in a form that is safe to print: with tabs expanded,
 * without its ending, and cut if it is very long.
 */
void source_text_add_line(const struct source_text *text, uint32_t line, struct buffer *out);

/* Whether there is such a line, counting from 1, and it contains `part`. */
bool source_text_line_has(const struct source_text *text, uint32_t line, const char *part);

void source_text_deinit(struct source_text *text);
