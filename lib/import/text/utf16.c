/*
 * The C library cannot do this for a static program on a machine without glibc's files: iconv()
 * loads its UTF-16 converter as a module, and c16rtomb() needs the files of a UTF-8 locale, even
 * those of C.UTF-8.
 */
#include "lib/import/text/utf16.h"

#include "base/text.h"

enum {
	PULL_SIZE = 64 * 1024
};

static uint32_t take_unit(struct cursor *in, bool big_endian)
{
	uint16_t unit = cursor_u16(in);
	return big_endian ? __builtin_bswap16(unit) : unit;
}

static int pull(void *state, struct byte_stream *in, struct buffer *out, struct error *error)
{
	bool big_endian = *(bool *)state;
	TRY(byte_stream_fill(in, 4, error));
	/* A pair of surrogates must not be split by the end of the window. */
	size_t needed = in->ended ? 2 : 4;
	for (size_t end = out->size + PULL_SIZE;
	     in->window.left >= needed && out->size < end && !out->failed;) {
		uint32_t code = take_unit(&in->window, big_endian);
		struct cursor rest = in->window;
		uint32_t low = code >> 10 == 0xd800 >> 10 ? take_unit(&rest, big_endian) : 0;
		if (low >> 10 == 0xdc00 >> 10) {
			code = 0x10000 + ((code & 0x3ff) << 10 | (low & 0x3ff));
			in->window = rest;
		}
		text_add_code_point(out, code);
	}
	return !in->ended || in->window.left >= 2;
}

int utf16_decode(struct byte_stream *stream, bool big_endian, struct error *error)
{
	static const struct stream_filter filter = {pull, .state_size = sizeof(big_endian)};
	TRY(byte_stream_filter(stream, &filter, error));
	*(bool *)stream->filter_state = big_endian;
	return 0;
}
