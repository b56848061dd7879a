/*
 * Shortens a command line to what tells it from others of its program: a compiler's source file, a
 * linker's output, or else its first operands. "..." stands for the words that are left out.
 */
#pragma once

#include "base/buffer.h"

/* `line` is as in event_argv. What it appends is safe to print, and at most 72 columns wide. */
void short_command_add(struct buffer *out, const char *line, bool truncated);
