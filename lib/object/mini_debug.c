#include "lib/object/mini_debug.h"

#include <gelf.h>
#include <lzma.h>

#include "base/buffer.h"

enum {
	PACKED_MAX = 16 << 20,
	UNPACKED_MAX = 64 << 20,
	DECODER_MEMORY_MAX = 80 << 20, /* enough for `xz -9` */
	STEP = 64 << 10,
};

static lzma_ret unpack(const uint8_t *packed, size_t size, struct buffer *image)
{
	CLEANUP(lzma_end) lzma_stream stream = LZMA_STREAM_INIT;
	lzma_ret result = lzma_stream_decoder(&stream, DECODER_MEMORY_MAX, 0);
	stream.next_in = packed;
	stream.avail_in = size;
	while (result == LZMA_OK && image->size < UNPACKED_MAX) {
		stream.next_out = buffer_room(image, STEP);
		if (!stream.next_out)
			return LZMA_MEM_ERROR;
		stream.avail_out = STEP;
		result = lzma_code(&stream, LZMA_FINISH);
		image->size += STEP - stream.avail_out;
	}
	return result;
}

int mini_debug_open(const struct object *object, struct object **mini)
{
	*mini = NULL;
	GElf_Shdr section;
	if (!gelf_getshdr(object_section(object, ".gnu_debugdata"), &section) || !section.sh_size ||
	    section.sh_size > PACKED_MAX)
		return 0;
	AUTO_FREE uint8_t *packed = malloc(section.sh_size);
	if (!packed)
		return -ENOMEM;
	size_t size = object_read_at(object, section.sh_offset, packed, section.sh_size);
	CLEANUP(buffer_deinit) struct buffer image = {0};
	lzma_ret result = unpack(packed, size, &image);
	if (result != LZMA_STREAM_END)
		return result == LZMA_MEM_ERROR ? -ENOMEM : 0;
	struct error ignored;
	return object_open_memory(image.bytes, image.size, mini, &ignored) == -ENOMEM ? -ENOMEM : 0;
}
