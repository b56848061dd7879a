/*
 * A fast path of cursor_varint() for the columns of times, threads and stacks. Their numbers take
 * one, two or three bytes in no order, so a loop over the bytes mispredicts about once for each.
 */
#pragma once

#include "base/cursor.h"

static inline uint64_t varint_read_unpredictable(struct cursor *in)
{
	uint32_t word;
	if (unlikely(in->left < sizeof(word)))
		return cursor_varint(in);
	memcpy(&word, in->at, sizeof(word));
	uint32_t ends = ~word & 0x80808080;
	if (unlikely(!ends))
		return cursor_varint(in);
	size_t size = (size_t)__builtin_ctz(ends) / 8 + 1;
	in->at += size;
	in->left -= size;
	word &= ends ^ (ends - 1);
	return (word & 0x7f) | (word >> 1 & 0x7f << 7) | (word >> 2 & 0x7f << 14) |
	       (word >> 3 & 0x7f << 21);
}
