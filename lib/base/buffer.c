#include "base/buffer.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/vector.h"

uint8_t *buffer_grow(struct buffer *buffer, size_t more)
{
	size_t wanted;
	if (__builtin_add_overflow(buffer->size, more, &wanted) ||
	    vector_grow(&buffer->bytes, &buffer->capacity, MAX(wanted, 64), 1)) {
		buffer->failed = true;
		return NULL;
	}
	return buffer->bytes + buffer->size;
}

void buffer_printf(struct buffer *buffer, const char *format, ...)
{
	for (size_t wanted = 64;;) {
		char *room = (char *)buffer_room(buffer, wanted);
		if (!room)
			return;
		size_t size = buffer->capacity - buffer->size;
		va_list arguments;
		va_start(arguments, format);
		int length = vsnprintf(room, size, format, arguments);
		va_end(arguments);
		if (length < 0) {
			buffer->failed = true;
			return;
		}
		if ((size_t)length < size) {
			buffer->size += (size_t)length;
			return;
		}
		wanted = (size_t)length + 1;
	}
}

const char *buffer_text(struct buffer *buffer)
{
	uint8_t *end = buffer_room(buffer, 1);
	if (!end || buffer->failed)
		return "";
	*end = '\0';
	return (const char *)buffer->bytes;
}

void buffer_deinit(struct buffer *buffer)
{
	free(buffer->bytes);
	*buffer = (struct buffer){0};
}
