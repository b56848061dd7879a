#include "report/formats/pprof/pprof_writer.h"

#include <zlib.h>

#include "base/text.h"

enum {
	GZIP_WINDOW_BITS = MAX_WBITS + 16,
	GZIP_MEMORY_LEVEL = 8,
	GZIP_STEP = 1 << 16,
};

int64_t pprof_text(struct pprof_writer *writer, const char *text)
{
	buffer_clear(&writer->scratch);
	text_add_printable(&writer->scratch, text);
	const char *printable = buffer_text(&writer->scratch);
	uint32_t id = 0;
	if (writer->scratch.failed ||
	    string_pool_add(&writer->strings, printable, writer->scratch.size, &id) < 0)
		writer->bytes.failed = true;
	return id;
}

void pprof_add(struct pprof_writer *writer, const Pprof__Profile *piece)
{
	uint8_t *room = buffer_room(&writer->bytes, pprof__profile__get_packed_size(piece));
	if (room)
		writer->bytes.size += pprof__profile__pack(piece, room);
}

static int write_gzip(const struct buffer *bytes, FILE *out)
{
	z_stream stream = {.next_in = bytes->bytes};
	if (deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW_BITS,
			 GZIP_MEMORY_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK)
		return -ENOMEM;
	uint8_t packed[GZIP_STEP];
	int status = Z_OK;
	while (status == Z_OK) {
		size_t left = bytes->size - (size_t)(stream.next_in - bytes->bytes);
		stream.avail_in = (uInt)MIN(left, GZIP_STEP);
		stream.next_out = packed;
		stream.avail_out = sizeof(packed);
		status = deflate(&stream, left <= GZIP_STEP ? Z_FINISH : Z_NO_FLUSH);
		(void)fwrite(packed, 1, sizeof(packed) - stream.avail_out, out);
	}
	(void)deflateEnd(&stream);
	return status == Z_STREAM_END ? 0 : -ENOMEM;
}

int pprof_finish(struct pprof_writer *writer, FILE *out)
{
	for (uint32_t id = 0; id < string_pool_count(&writer->strings); id++) {
		char *text = (char *)string_pool_text(&writer->strings, id);
		pprof_add_item(writer, strings, text);
	}
	TRY(buffer_status(&writer->bytes));
	return write_gzip(&writer->bytes, out);
}

void pprof_writer_deinit(struct pprof_writer *writer)
{
	buffer_deinit(&writer->bytes);
	buffer_deinit(&writer->scratch);
	string_pool_deinit(&writer->strings);
}
