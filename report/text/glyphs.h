/* Measures and shortens valid UTF-8, taking each character to be one column wide. */
#pragma once

#include "base/buffer.h"

size_t glyphs_count(const char *text);

/* Appends at most `room` characters, the last of them `ellipsis` if some had to go. */
void glyphs_add_fitted(struct buffer *out, const char *text, size_t room, const char *ellipsis);

/*
 * The bytes of the first line when `text` is wrapped at `room` characters. It ends before a space
 * if there is one, and then the caller skips the space.
 */
size_t glyphs_wrap(const char *text, size_t room);
