/*
 * A growing run of bytes: the writing half of cursor.h. When memory runs out it sets `failed`,
 * which stays set until it is cleared, so an encoder writes a whole record and checks once.
 * Zeroed is empty.
 */
#pragma once

#include <errno.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "base/macros.h"

struct buffer {
	uint8_t *bytes;
	size_t size;
	size_t capacity;
	bool failed;
};

uint8_t *buffer_grow(struct buffer *buffer, size_t more);

/* Room for `more` bytes at the end, or NULL. The caller adds what it used to `size`. */
static inline uint8_t *buffer_room(struct buffer *buffer, size_t more)
{
	if (likely(buffer->bytes && more <= buffer->capacity - buffer->size))
		return buffer->bytes + buffer->size;
	return buffer_grow(buffer, more);
}

static inline void buffer_add(struct buffer *buffer, const void *bytes, size_t size)
{
	uint8_t *room = size ? buffer_room(buffer, size) : NULL;
	if (room) {
		memcpy(room, bytes, size);
		buffer->size += size;
	}
}

static inline void buffer_add_u8(struct buffer *buffer, uint8_t value)
{
	buffer_add(buffer, &value, sizeof(value));
}

static inline void buffer_add_u16(struct buffer *buffer, uint16_t value)
{
	buffer_add(buffer, &value, sizeof(value));
}

static inline void buffer_add_u32(struct buffer *buffer, uint32_t value)
{
	buffer_add(buffer, &value, sizeof(value));
}

static inline void buffer_add_u64(struct buffer *buffer, uint64_t value)
{
	buffer_add(buffer, &value, sizeof(value));
}

static inline void buffer_add_varint(struct buffer *buffer, uint64_t value)
{
	uint8_t *room = buffer_room(buffer, 10);
	if (!room)
		return;
	for (; value >= 0x80; value >>= 7)
		*room++ = (uint8_t)(value | 0x80);
	*room++ = (uint8_t)value;
	buffer->size = (size_t)(room - buffer->bytes);
}

static inline uint64_t zigzag_encode(int64_t value)
{
	return (uint64_t)value << 1 ^ (value < 0 ? UINT64_MAX : 0);
}

static inline void buffer_add_zigzag(struct buffer *buffer, int64_t value)
{
	buffer_add_varint(buffer, zigzag_encode(value));
}

/* Neither adds a NUL. */
static inline void buffer_add_text(struct buffer *buffer, const char *text)
{
	buffer_add(buffer, text, strlen(text));
}
void buffer_printf(struct buffer *buffer, const char *format, ...) PRINTF_LIKE(2, 3);

/* The contents as a C string, good until the next change; "" if the buffer has failed. */
const char *buffer_text(struct buffer *buffer);

/* 0, or -ENOMEM if anything was dropped. */
static inline int buffer_status(const struct buffer *buffer)
{
	return buffer->failed ? -ENOMEM : 0;
}

/* Empties the buffer and keeps its memory. */
static inline void buffer_clear(struct buffer *buffer)
{
	buffer->size = 0;
	buffer->failed = false;
}

void buffer_deinit(struct buffer *buffer);
