/* Quotes the words of a suggested command, so that it can be pasted into a POSIX shell. */
#pragma once

#include "base/buffer.h"

/* Appends `word`, in quotes if it needs them. */
void shell_add_word(struct buffer *out, const char *word);

/*
 * Undoes that: replaces `word` with the next of the words in `*text`, and moves `*text` past it.
 * Returns false if there is none. It knows only spaces, single quotes and backslashes.
 */
bool shell_next_word(const char **text, struct buffer *word);
