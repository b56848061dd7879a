/* Quotes the words of a suggested command, so that it can be pasted into a POSIX shell. */
#pragma once

#include "base/buffer.h"

/* Appends `word`, in quotes if it needs them. */
void shell_add_word(struct buffer *out, const char *word);
