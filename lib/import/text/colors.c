#include "lib/import/text/colors.h"

enum {
	ESCAPE = 0x1b,
	CODE_SIZE_MAX = 64,
};

/* The size of the code at `at`: "ESC[1;31m", or the "ESC[K" that grep puts after it. Or 0. */
static size_t code_size(const uint8_t *at, size_t left)
{
	if (left < 3 || at[0] != ESCAPE || at[1] != '[')
		return 0;
	for (size_t i = 2; i < MIN(left, CODE_SIZE_MAX); i++) {
		if (at[i] == 'm' || at[i] == 'K')
			return i + 1;
		if (at[i] != ';' && (at[i] < '0' || at[i] > '9'))
			break;
	}
	return 0;
}

static int pull(void *state UNUSED, struct byte_stream *in, struct buffer *out, struct error *error)
{
	TRY(byte_stream_fill(in, CODE_SIZE_MAX, error));
	struct cursor window = in->window;
	if (!window.left)
		return 0;
	size_t size = code_size(window.at, window.left);
	if (!size) {
		const uint8_t *next = memchr(window.at + 1, ESCAPE, window.left - 1);
		size = next ? (size_t)(next - window.at) : window.left;
		buffer_add(out, window.at, size);
	}
	byte_stream_consume(in, size);
	return 1;
}

int colors_strip(struct byte_stream *stream, struct error *error)
{
	static const struct stream_filter filter = {.pull = pull};
	struct cursor rest = stream->window;
	for (const uint8_t *at; rest.left && (at = memchr(rest.at, ESCAPE, rest.left));) {
		cursor_bytes(&rest, (size_t)(at - rest.at));
		if (code_size(rest.at, rest.left))
			return byte_stream_filter(stream, &filter, error);
		cursor_bytes(&rest, 1);
	}
	return 0;
}
