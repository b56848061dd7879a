/* Small reads of instructions, which come back to the same few places, without a system call. */
#include "lib/object/object_private.h"

enum {
	LINE_SIZE = 256,
	LINE_COUNT = 128,
};

struct code_line {
	uint64_t offset;
	size_t size; /* 0 if unused */
	uint8_t bytes[LINE_SIZE];
};

static const struct code_line *line_at(struct object *object, uint64_t offset)
{
	struct code_line *line = &object->code_lines[offset / LINE_SIZE % LINE_COUNT];
	offset -= offset % LINE_SIZE;
	if (!line->size || line->offset != offset) {
		line->offset = offset;
		line->size = object_read_at(object, offset, line->bytes, LINE_SIZE);
	}
	return line;
}

size_t object_read_code(struct object *object, uint64_t address, void *bytes, size_t size)
{
	const struct object_segment *segment = object_segment_at(object, address);
	if (!segment || !segment->executable)
		return 0;
	if (!object->code_lines)
		object->code_lines = calloc(LINE_COUNT, sizeof(*object->code_lines));
	if (!object->code_lines)
		return object_read(object, address, bytes, size);
	uint64_t offset = segment->offset + (address - segment->address);
	size = MIN(size, segment->file_size - (address - segment->address));
	size_t done = 0;
	while (done < size) {
		const struct code_line *line = line_at(object, offset + done);
		size_t within = (offset + done) % LINE_SIZE;
		if (within >= line->size)
			break;
		size_t part = MIN(size - done, line->size - within);
		memcpy((uint8_t *)bytes + done, line->bytes + within, part);
		done += part;
	}
	return done;
}
