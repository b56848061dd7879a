/* Takes lines of text apart in place. A line is a cursor, and needs no NUL at its end. */
#pragma once

#include "base/cursor.h"

/*
 * Takes the next whole line, without its newline. If no newline is left, it takes nothing and
 * returns false.
 */
static inline bool text_line_next(struct cursor *text, struct cursor *line)
{
	const uint8_t *end = text->left ? memchr(text->at, '\n', text->left) : NULL;
	if (!end)
		return false;
	*line = cursor_slice(text, (size_t)(end - text->at));
	cursor_bytes(text, 1);
	return true;
}

static inline bool text_line_starts_with(struct cursor line, const char *text)
{
	return line.left >= strlen(text) && !memcmp(line.at, text, strlen(text));
}

static inline bool text_line_ends_with(struct cursor line, const char *text)
{
	size_t length = strlen(text);
	return line.left >= length && !memcmp(line.at + line.left - length, text, length);
}

static inline bool text_line_is(struct cursor line, const char *text)
{
	return line.left == strlen(text) && text_line_starts_with(line, text);
}

static inline void text_line_skip_blanks(struct cursor *line)
{
	while (line->left && (*line->at == ' ' || *line->at == '\t'))
		cursor_bytes(line, 1);
}

/* Takes one to sixteen hex digits, which may follow "0x". Anything else fails the cursor. */
static inline uint64_t text_line_hex(struct cursor *line)
{
	if (text_line_starts_with(*line, "0x"))
		cursor_bytes(line, 2);
	uint64_t value = 0;
	size_t count = 0;
	for (; count < line->left; count++) {
		unsigned digit = line->at[count] - (unsigned)'0';
		unsigned letter = (line->at[count] | 0x20U) - 'a';
		if (digit > 9 && letter > 5)
			break;
		value = value << 4 | (digit > 9 ? letter + 10 : digit);
	}
	cursor_bytes(line, count && count <= 16 ? count : UINT64_MAX);
	return value;
}
