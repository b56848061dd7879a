#include "lib/python/lines.h"

#include "base/cursor.h"

/* One entry of a table: some bytes of bytecode, and how far their line is from the one before. */
struct line_step {
	uint32_t size;
	int64_t distance;
	bool has_line;
};

/* 3.10 has a pair of bytes for each step. */
static struct line_step read_pair(struct cursor *table)
{
	uint8_t size = cursor_u8(table);
	int distance = cursor_u8(table);
	distance -= distance > INT8_MAX ? 256 : 0;
	return (struct line_step){size, distance == INT8_MIN ? 0 : distance, distance != INT8_MIN};
}

/* Six bits a byte, low bits first. The lowest bit of the number is its sign. */
static int64_t read_signed(struct cursor *table)
{
	uint64_t value = 0;
	uint8_t byte = 0x40;
	for (unsigned shift = 0; byte & 0x40 && shift < 36; shift += 6) {
		byte = cursor_u8(table);
		value |= (uint64_t)(byte & 0x3f) << shift;
	}
	return value & 1 ? -(int64_t)(value >> 1) : (int64_t)(value >> 1);
}

/*
 * From 3.11 on, an entry opens with the only byte that has its top bit set. That holds the entry's
 * form and the number of two-byte units that it covers. The columns that follow are skipped.
 */
static struct line_step read_location(struct cursor *table)
{
	enum {
		FORM_ONE_LINE = 10, /* and the next two: 0, 1 or 2 lines further */
		FORM_NO_COLUMNS = 13,
		FORM_LONG = 14,
		FORM_NO_LINE = 15,
	};
	uint8_t head = cursor_u8(table);
	unsigned form = head >> 3 & 0xf;
	struct line_step step = {((head & 7U) + 1) * 2, 0, form != FORM_NO_LINE};
	if (form == FORM_NO_COLUMNS || form == FORM_LONG)
		step.distance = read_signed(table);
	else if (form >= FORM_ONE_LINE && form < FORM_NO_COLUMNS)
		step.distance = form - FORM_ONE_LINE;
	for (struct cursor ahead = *table; ahead.left && !(cursor_u8(&ahead) & 0x80);)
		*table = ahead;
	return step;
}

int line_table_decode(struct line_table *table, enum frame_style style, const void *bytes,
		      size_t size)
{
	int64_t line = 1;
	uint32_t end = 0;
	for (struct cursor cursor = cursor_over(bytes, size); cursor.left;) {
		struct line_step step =
			style == STYLE_ONE_EACH ? read_pair(&cursor) : read_location(&cursor);
		if (cursor.failed || __builtin_add_overflow(end, step.size, &end))
			break;
		line += step.distance;
		if (!step.size)
			continue;
		bool is_known = step.has_line && line > 0 && line <= LINE_COUNT_MAX;
		struct line_span span = {end, is_known ? (uint32_t)line : 0};
		table->line_count = MAX(table->line_count, span.line);
		if (table->spans.count && vector_last(&table->spans)->line == span.line)
			table->spans.count--;
		TRY(vector_append(&table->spans, span));
	}
	return 0;
}

uint32_t line_table_find(const struct line_table *table, uint64_t offset)
{
	size_t low = 0, high = table->spans.count;
	while (low < high) {
		size_t middle = low + (high - low) / 2;
		if (table->spans.items[middle].end <= offset)
			low = middle + 1;
		else
			high = middle;
	}
	return low < table->spans.count ? table->spans.items[low].line : 0;
}
