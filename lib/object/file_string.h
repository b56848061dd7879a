/* Reads one string from an object's file, so that its string tables need never be in memory. */
#pragma once

#include "base/buffer.h"
#include "object/object.h"

enum {
	FILE_STRING_LENGTH_MAX = 16384
};

/* Replaces `text` with what lies at `offset` up to a NUL, the offset `end` or a limit on length. */
const char *file_string_read(const struct object *object, uint64_t offset, uint64_t end,
			     struct buffer *text);

/* The same for a symbol's name, which loses its @VERSION. */
const char *file_string_read_symbol(const struct object *object, uint64_t offset, uint64_t end,
				    struct buffer *text);
