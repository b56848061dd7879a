#include "lib/import/text/pasted.h"

#include "base/text_line.h"

#define NO_BREAK_SPACE "\xc2\xa0"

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

/* Moves on at least one byte, and then all up to the next `mark`. */
static void copy_until(struct byte_stream *in, uint8_t mark, struct buffer *out)
{
	struct cursor window = in->window;
	const uint8_t *next = memchr(window.at + 1, mark, window.left - 1);
	size_t size = next ? (size_t)(next - window.at) : window.left;
	buffer_add(out, window.at, size);
	byte_stream_consume(in, size);
}

static int pull_without_colors(void *state UNUSED, struct byte_stream *in, struct buffer *out,
			       struct error *error)
{
	TRY(byte_stream_fill(in, CODE_SIZE_MAX, error));
	if (!in->window.left)
		return 0;
	size_t size = code_size(in->window.at, in->window.left);
	if (size)
		byte_stream_consume(in, size);
	else
		copy_until(in, ESCAPE, out);
	return 1;
}

static int pull_plain_spaces(void *state UNUSED, struct byte_stream *in, struct buffer *out,
			     struct error *error)
{
	TRY(byte_stream_fill(in, strlen(NO_BREAK_SPACE), error));
	if (!in->window.left)
		return 0;
	if (text_line_starts_with(in->window, NO_BREAK_SPACE)) {
		buffer_add_u8(out, ' ');
		byte_stream_consume(in, strlen(NO_BREAK_SPACE));
	} else {
		copy_until(in, (uint8_t)NO_BREAK_SPACE[0], out);
	}
	return 1;
}

static bool has_colors(struct cursor text)
{
	for (const uint8_t *at; text.left && (at = memchr(text.at, ESCAPE, text.left));) {
		cursor_bytes(&text, (size_t)(at - text.at));
		if (code_size(text.at, text.left))
			return true;
		cursor_bytes(&text, 1);
	}
	return false;
}

/* Elsewhere in a line, such a space may belong to a name. */
static bool has_no_break_indent(struct cursor text)
{
	static const char indent[] = "\n" NO_BREAK_SPACE;
	return text.left && memmem(text.at, text.left, indent, strlen(indent));
}

int pasted_restore(struct byte_stream *stream, struct error *error)
{
	static const struct stream_filter colors = {.pull = pull_without_colors};
	static const struct stream_filter spaces = {.pull = pull_plain_spaces};
	bool has_indent = has_no_break_indent(stream->window);
	if (has_colors(stream->window))
		TRY(byte_stream_filter(stream, &colors, error));
	return has_indent ? byte_stream_filter(stream, &spaces, error) : 0;
}
