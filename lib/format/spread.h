/*
 * Numbers whose size is all that can be predicted, such as the distance between two functions. Each
 * is a byte for its width, which compresses well, and the bits below its top one, which cannot be
 * compressed and so are packed into a column apart. Zeroed holds no bits.
 */
#pragma once

#include "base/buffer.h"
#include "base/cursor.h"

/* The bits between whole bytes of the packed column, and the next number. */
struct spread_bits {
	unsigned __int128 held;
	unsigned count;
};

static inline void spread_write(struct buffer *widths, struct buffer *packed,
				struct spread_bits *bits, uint64_t value)
{
	unsigned width = value ? 64 - (unsigned)__builtin_clzll(value) : 0;
	buffer_add_u8(widths, (uint8_t)width);
	if (!width)
		return;
	bits->held |= (unsigned __int128)(value ^ 1ULL << (width - 1)) << bits->count;
	for (bits->count += width - 1; bits->count >= 8; bits->count -= 8, bits->held >>= 8)
		buffer_add_u8(packed, (uint8_t)bits->held);
}

/* Pads the column to a whole byte. */
static inline void spread_finish(struct buffer *packed, struct spread_bits *bits)
{
	if (bits->count)
		buffer_add_u8(packed, (uint8_t)bits->held);
	*bits = (struct spread_bits){0};
}

/* A number that is too wide, or whose bits are missing, fails `widths`. */
static inline uint64_t spread_read(struct cursor *widths, struct cursor *packed,
				   struct spread_bits *bits)
{
	unsigned width = cursor_u8(widths);
	if (!width)
		return 0;
	for (; width <= 64 && bits->count < width - 1; bits->count += 8)
		bits->held |= (unsigned __int128)cursor_u8(packed) << bits->count;
	if (unlikely(width > 64 || packed->failed)) {
		cursor_fail(widths);
		return 0;
	}
	uint64_t top = 1ULL << (width - 1);
	uint64_t value = top | ((uint64_t)bits->held & (top - 1));
	bits->held >>= width - 1;
	bits->count -= width - 1;
	return value;
}
