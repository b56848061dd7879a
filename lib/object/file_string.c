#include "lib/object/file_string.h"

enum {
	STEP = 256,
};

const char *file_string_read(const struct object *object, uint64_t offset, uint64_t end,
			     struct buffer *text)
{
	buffer_clear(text);
	while (offset < end && text->size < FILE_STRING_LENGTH_MAX) {
		char *room = (char *)buffer_room(text, STEP);
		if (!room)
			break;
		size_t got = object_read_at(object, offset, room, MIN(STEP, end - offset));
		size_t length = strnlen(room, got);
		text->size += length;
		offset += length;
		if (length < STEP)
			break;
	}
	return buffer_text(text);
}

const char *file_string_read_symbol(const struct object *object, uint64_t offset, uint64_t end,
				    struct buffer *text)
{
	text->size = strcspn(file_string_read(object, offset, end, text), "@");
	return buffer_text(text);
}
