/*
 * Width-coded integers, for numbers of which only the magnitude is predictable, such as the
 * distance between two functions. Each is stored as a byte that gives its width in bits, which
 * compresses well, and the bits below its top one. Those are as good as random, so they are packed
 * into a separate column, where they do not spoil the compression of the widths.
 */
#pragma once

#include "base/buffer.h"
#include "base/cursor.h"

/* Bits on their way to or from the packed column, which holds whole bytes. Zeroed is empty. */
struct width_code_bits {
	unsigned __int128 held;
	unsigned count;
};

static inline void width_code_write(struct buffer *widths, struct buffer *packed,
				    struct width_code_bits *bits, uint64_t value)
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
static inline void width_code_finish(struct buffer *packed, struct width_code_bits *bits)
{
	if (bits->count)
		buffer_add_u8(packed, (uint8_t)bits->held);
	*bits = (struct width_code_bits){0};
}

/* A number that is too wide, or whose bits are missing, fails `widths`. */
static inline uint64_t width_code_read(struct cursor *widths, struct cursor *packed,
				       struct width_code_bits *bits)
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
