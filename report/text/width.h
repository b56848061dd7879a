/*
 * Measures and shortens valid UTF-8 by the columns that it takes on a terminal: two for a wide
 * character, and none for a combining one. The widths are those of the C library's C.UTF-8 locale,
 * whatever the user's is. On a system without that locale, every character takes one column.
 */
#pragma once

#include "base/buffer.h"

size_t width_of(const char *text);

/*
 * Appends as much of `text` as fits in `room` columns, ending it with `ellipsis` if some had to go.
 * Gives the columns that it used.
 */
size_t width_add_fitted(struct buffer *out, const char *text, size_t room, const char *ellipsis);

/*
 * The bytes of the first line when `text` is wrapped at `room` columns. The line ends before a
 * space if it has one, and then the caller skips that space.
 */
size_t width_wrap(const char *text, size_t room);
