#include "report/analysis/annotate/source_text.h"

#include "base/text.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

enum {
	TAB_COLUMNS = 4,
	LINE_COLUMNS_MAX = 400,
	CHARACTER_BYTES_MAX = 4,
};

int source_text_index(struct source_text *text)
{
	const uint8_t *bytes = text->bytes.bytes;
	size_t size = text->bytes.size, mark = strlen(BYTE_ORDER_MARK);
	size_t at = size >= mark && !memcmp(bytes, BYTE_ORDER_MARK, mark) ? mark : 0;
	int ending = size && memchr(bytes, '\n', size) ? '\n' : '\r';
	while (at < size) {
		TRY(vector_append(&text->starts, (uint32_t)at));
		const uint8_t *end = memchr(bytes + at, ending, size - at);
		at = end ? (size_t)(end - bytes) + 1 : size;
	}
	return vector_append(&text->starts, (uint32_t)size);
}

static bool is_blank(uint8_t byte)
{
	return byte == ' ' || (byte >= '\t' && byte <= '\r');
}

void source_text_add_line(const struct source_text *text, uint32_t line, struct buffer *out)
{
	const uint8_t *at = text->bytes.bytes + text->starts.items[line - 1];
	const uint8_t *end = text->bytes.bytes + text->starts.items[line];
	while (end > at && is_blank(end[-1]))
		end--;
	char plain[LINE_COLUMNS_MAX * CHARACTER_BYTES_MAX + TAB_COLUMNS + 1];
	size_t size = 0;
	for (size_t column = 0; at < end && size < sizeof(plain) - TAB_COLUMNS - 1; at++) {
		bool starts_character = (*at & 0xc0) != 0x80;
		if (starts_character && column >= LINE_COLUMNS_MAX)
			break;
		size_t count = *at == '\t' ? TAB_COLUMNS - column % TAB_COLUMNS : 1;
		memset(plain + size, *at == '\t' ? ' ' : *at ?: '_', count);
		size += count;
		column += starts_character ? count : 0;
	}
	plain[size] = '\0';
	text_add_printable(out, plain);
	if (at < end)
		buffer_add_text(out, "...");
}

bool source_text_line_has(const struct source_text *text, uint32_t line, const char *part)
{
	if (line > source_text_line_count(text))
		return false;
	uint32_t start = text->starts.items[line - 1];
	return memmem(text->bytes.bytes + start, text->starts.items[line] - start, part,
		      strlen(part));
}

void source_text_deinit(struct source_text *text)
{
	buffer_deinit(&text->bytes);
	vector_deinit(&text->starts);
}
