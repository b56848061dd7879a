#include "base/text.h"

#include <string.h>

/* Returns the length of the multi-byte UTF-8 character at `text`, or 0 if it is not a valid one. */
static size_t decode(const uint8_t *text, uint32_t *code)
{
	static const uint32_t code_min[] = {0, 0, 0x80, 0x800, 0x10000};
	if (text[0] < 0xc2 || text[0] > 0xf4)
		return 0;
	size_t length = 2 + (text[0] >= 0xe0) + (text[0] >= 0xf0);
	*code = text[0] & (0x7fU >> length);
	for (size_t i = 1; i < length; i++) {
		if ((text[i] & 0xc0) != 0x80)
			return 0;
		*code = *code << 6 | (text[i] & 0x3f);
	}
	bool surrogate = *code >= 0xd800 && *code <= 0xdfff;
	return *code < code_min[length] || *code > 0x10ffff || surrogate ? 0 : length;
}

static bool is_control(uint32_t code)
{
	/* XML has no way to hold U+FFFE and U+FFFF. */
	return code < 0xa0 || (code >= 0x2028 && code <= 0x202e) ||
	       (code >= 0x2066 && code <= 0x2069) || code == 0xfffe || code == 0xffff;
}

void text_add_printable(struct buffer *out, const char *text)
{
	const uint8_t *at = (const uint8_t *)text;
	while (*at) {
		const uint8_t *plain = at;
		while (*at >= 0x20 && *at < 0x7f)
			at++;
		buffer_add(out, plain, (size_t)(at - plain));
		if (!*at)
			break;
		uint32_t code;
		size_t length = decode(at, &code);
		if (length && !is_control(code))
			buffer_add(out, at, length);
		else
			buffer_add_u8(out, '_');
		at += MAX(length, 1);
	}
}

void text_hex(char *digits, const uint8_t *bytes, size_t size)
{
	for (size_t i = 0; i < size; i++) {
		*digits++ = "0123456789abcdef"[bytes[i] >> 4];
		*digits++ = "0123456789abcdef"[bytes[i] & 15];
	}
	*digits = '\0';
}

void text_add_frame_name(struct buffer *out, const char *name)
{
	size_t start = out->size;
	text_add_printable(out, name);
	if (out->size == start)
		return;
	uint8_t *end = out->bytes + out->size;
	for (uint8_t *at = out->bytes + start; (at = memchr(at, ';', (size_t)(end - at)));)
		*at = ':';
}

void text_add_code_point(struct buffer *out, uint32_t code)
{
	static const uint8_t leads[] = {0, 0xc0, 0xe0, 0xf0};
	unsigned more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
	buffer_add_u8(out, (uint8_t)(leads[more] | code >> 6 * more));
	while (more--)
		buffer_add_u8(out, (uint8_t)(0x80 | (code >> 6 * more & 0x3f)));
}
