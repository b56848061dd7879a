#include "report/text/glyphs.h"

static bool continues_character(char byte)
{
	return ((uint8_t)byte & 0xc0) == 0x80;
}

size_t glyphs_count(const char *text)
{
	size_t count = 0;
	for (; *text; text++)
		count += !continues_character(*text);
	return count;
}

/* The bytes that the first `count` characters take. */
static size_t prefix_size(const char *text, size_t count)
{
	size_t size = 0;
	for (; text[size]; size++)
		if (!continues_character(text[size]) && count-- == 0)
			break;
	return size;
}

void glyphs_add_fitted(struct buffer *out, const char *text, size_t room, const char *ellipsis)
{
	if (!text[prefix_size(text, room)]) {
		buffer_add_text(out, text);
		return;
	}
	buffer_add(out, text, prefix_size(text, room - MIN(room, glyphs_count(ellipsis))));
	buffer_add_text(out, ellipsis);
}

size_t glyphs_wrap(const char *text, size_t room)
{
	size_t size = prefix_size(text, MAX(room, 1));
	if (!text[size])
		return size;
	const char *space = memrchr(text + 1, ' ', size);
	return space ? (size_t)(space - text) : size;
}
