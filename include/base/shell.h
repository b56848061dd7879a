/* Command lines that can be pasted into a shell. */
#pragma once

#include "base/buffer.h"

/* Appends `word`, in quotes if it needs them. */
void shell_add_word(struct buffer *out, const char *word);
