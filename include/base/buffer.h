/*
 * A growing array of bytes, for writing what cursor.h reads. When memory runs out, the bytes are
 * dropped and `failed` is set. It stays set until the buffer is cleared, so an encoder can write a
 * whole record and check once. The buffer owns its bytes. A zeroed buffer is empty.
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

/* The slow path of buffer_room. */
uint8_t *buffer_grow(struct buffer *buffer, size_t more);

/* Returns room for `more` bytes at the end, or NULL. The caller adds what it used to `size`. */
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

/* Neither of these two adds a terminating NUL; buffer_text does. */
static inline void buffer_add_text(struct buffer *buffer, const char *text)
{
	buffer_add(buffer, text, strlen(text));
}
void buffer_printf(struct buffer *buffer, const char *format, ...) PRINTF_LIKE(2, 3);

/* Returns the contents as a C string, valid until the next change; "" if the buffer has failed. */
const char *buffer_text(struct buffer *buffer);

/* Returns 0, or -ENOMEM if any bytes were dropped. */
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
