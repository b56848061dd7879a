/*
 * The bounds-checked reader for bytes from a file or a ring. A read past the end gives zero and
 * sets `failed`, which stays set, so a decoder reads a whole record and checks once. Fixed-size
 * integers are little-endian, as on every CPU that we support. The cursor borrows its bytes.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "base/macros.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "big-endian CPUs are not supported");

struct cursor {
	const uint8_t *at;
	size_t left;
	bool failed;
};

static inline struct cursor cursor_over(const void *bytes, size_t size)
{
	return (struct cursor){.at = bytes, .left = size};
}

static inline void cursor_fail(struct cursor *cursor)
{
	cursor->left = 0;
	cursor->failed = true;
}

/* Takes the next `size` bytes. Returns a pointer to them, which may be unaligned, or NULL. */
static inline const void *cursor_bytes(struct cursor *cursor, uint64_t size)
{
	const uint8_t *bytes = cursor->at;
	if (unlikely(size > cursor->left)) {
		cursor_fail(cursor);
		return NULL;
	}
	if (size) {
		cursor->at += size;
		cursor->left -= size;
	}
	return bytes;
}

/* The same for `count` items of `size` bytes each, whose product may overflow. */
static inline const void *cursor_array(struct cursor *cursor, uint64_t count, size_t size)
{
	uint64_t total;
	return cursor_bytes(cursor,
			    __builtin_mul_overflow(count, size, &total) ? UINT64_MAX : total);
}

/* Takes the next `size` bytes, and returns a cursor that can read only those. */
static inline struct cursor cursor_slice(struct cursor *cursor, uint64_t size)
{
	const uint8_t *bytes = cursor_bytes(cursor, size);
	return cursor->failed ? (struct cursor){.failed = true} : cursor_over(bytes, size);
}

static inline uint64_t cursor_fixed(struct cursor *cursor, size_t size)
{
	uint64_t value = 0;
	const void *bytes = cursor_bytes(cursor, size);
	if (bytes)
		memcpy(&value, bytes, size);
	return value;
}

static inline uint8_t cursor_u8(struct cursor *cursor)
{
	return (uint8_t)cursor_fixed(cursor, 1);
}

static inline uint16_t cursor_u16(struct cursor *cursor)
{
	return (uint16_t)cursor_fixed(cursor, 2);
}

static inline uint32_t cursor_u32(struct cursor *cursor)
{
	return (uint32_t)cursor_fixed(cursor, 4);
}

static inline uint64_t cursor_u64(struct cursor *cursor)
{
	return cursor_fixed(cursor, 8);
}

/* Reads an unsigned LEB128 number: seven bits in each byte, with the lowest bits first. */
static inline uint64_t cursor_varint(struct cursor *cursor)
{
	uint64_t value = 0;
	for (unsigned shift = 0; shift < 64; shift += 7) {
		uint8_t byte = cursor_u8(cursor);
		value |= (uint64_t)(byte & 0x7f) << shift;
		if (byte < 0x80)
			return cursor->failed ? 0 : value;
	}
	cursor_fail(cursor);
	return 0;
}

/* Reads a varint, and fails the cursor if it is above `max`. */
static inline uint64_t cursor_varint_upto(struct cursor *cursor, uint64_t max)
{
	uint64_t value = cursor_varint(cursor);
	if (likely(value <= max))
		return value;
	cursor_fail(cursor);
	return 0;
}

/* Zigzag coding keeps small negative numbers short: 0, 1, 2, 3... stand for 0, -1, 1, -2... */
static inline int64_t zigzag_decode(uint64_t value)
{
	return (int64_t)((value >> 1) ^ -(value & 1));
}

static inline int64_t cursor_zigzag(struct cursor *cursor)
{
	return zigzag_decode(cursor_varint(cursor));
}

/* Takes a NUL-terminated string and returns it without copying it, or "" on failure. */
static inline const char *cursor_string(struct cursor *cursor)
{
	const uint8_t *end = cursor->left ? memchr(cursor->at, 0, cursor->left) : NULL;
	const char *text = cursor_bytes(cursor, end ? (size_t)(end - cursor->at) + 1 : UINT64_MAX);
	return text ? text : "";
}
