/* Decodes a code object's table of lines. */
#pragma once

#include "base/vector.h"
#include "lib/python/layout.h"

enum {
	LINE_COUNT_MAX = 1 << 20 /* lines further than this below a function's first are unknown */
};

/* The bytecode from the end of the span before up to `end` is on `line`. */
struct line_span {
	uint32_t end;
	uint32_t line; /* counted from 1 at the function's first; 0 if it has none */
};

/* Zeroed is empty. */
struct line_table {
	VECTOR(struct line_span) spans;
	uint32_t line_count; /* the highest `line` */
};

/* Fills an empty table from co_linetable, as far as that makes sense. Returns 0 or -ENOMEM. */
MUST_CHECK int line_table_decode(struct line_table *table, enum frame_style style,
				 const void *bytes, size_t size);

/* The line of the instruction at a byte offset, or 0. */
uint32_t line_table_find(const struct line_table *table, uint64_t offset);
