#include "report/formats/html/parts.h"

#include <zlib.h>

#include "base/cleanup.h"

void columns_deinit(struct part_column *columns, size_t count)
{
	for (size_t i = 0; i < count; i++)
		buffer_deinit(&columns[i].numbers);
}

static void add_base64(struct buffer *out, const uint8_t *bytes, size_t size)
{
	static const char digits[] =
		"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
	uint32_t bits = 0;
	unsigned held = 0;
	for (size_t i = 0; i < size; i++) {
		bits = bits << 8 | bytes[i];
		for (held += 8; held >= 6; held -= 6)
			buffer_add_u8(out, (uint8_t)digits[bits >> (held - 6) & 63]);
	}
	/* A browser's atob() needs no padding. */
	if (held)
		buffer_add_u8(out, (uint8_t)digits[bits << (6 - held) & 63]);
}

int part_add_bytes(struct buffer *html, const char *name, const void *bytes, size_t size)
{
	uLongf packed_size = compressBound(size);
	AUTO_FREE uint8_t *packed = malloc(packed_size);
	if (!packed || compress(packed, &packed_size, bytes, size) != Z_OK)
		return -ENOMEM;
	buffer_printf(html, "<script type=\"application/octet-stream\" id=\"data-%s\">", name);
	add_base64(html, packed, packed_size);
	buffer_add_text(html, "</script>\n");
	return buffer_status(html);
}

int part_add_columns(struct buffer *html, const char *name, const struct part_column *columns,
		     size_t count)
{
	CLEANUP(buffer_deinit) struct buffer joined = {0};
	for (size_t i = 0; i < count; i++) {
		TRY(buffer_status(&columns[i].numbers));
		buffer_add_varint(&joined, columns[i].count);
		buffer_add(&joined, columns[i].numbers.bytes, columns[i].numbers.size);
	}
	TRY(buffer_status(&joined));
	return part_add_bytes(html, name, joined.bytes, joined.size);
}

enum series_column {
	LENGTHS,
	FIRSTS,
	SPANS,
	AMOUNTS,
	SERIES_COLUMNS
};

static int fill_columns(const struct series_set *set, uint32_t last, struct part_column *columns)
{
	AUTO_VECTOR struct series_cells list = {0};
	for (uint64_t series = 0; series <= last; series++) {
		TRY(series_list_cells(set, (uint32_t)series, &list));
		uint32_t previous = 0;
		vector_for_each(cell, &list.cells) {
			column_add(&columns[FIRSTS], cell->first - previous);
			column_add(&columns[SPANS], cell->span);
			column_add(&columns[AMOUNTS], cell->amount);
			previous = cell->first;
		}
		column_add(&columns[LENGTHS], list.cells.count);
	}
	return 0;
}

int part_add_series(struct series_set *set, uint32_t last, const char *name, struct buffer *html)
{
	struct part_column columns[SERIES_COLUMNS] = {0};
	int result = fill_columns(set, last, columns);
	series_set_deinit(set);
	if (result == 0)
		result = part_add_columns(html, name, columns, SERIES_COLUMNS);
	columns_deinit(columns, SERIES_COLUMNS);
	return result;
}
