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

static int compare_cells(const void *first, const void *second)
{
	const struct series_cell *a = first, *b = second;
	if (a->series != b->series)
		return COMPARE(a->series, b->series);
	return a->first != b->first ? COMPARE(a->first, b->first) : COMPARE(a->amount, b->amount);
}

int part_add_series(struct series_set *set, uint32_t last, const char *name, struct buffer *html)
{
	enum {
		LENGTHS,
		FIRSTS,
		SPANS,
		AMOUNTS,
		COLUMNS
	};
	struct part_column columns[COLUMNS] = {0};
	vector_sort(&set->cells, compare_cells);
	size_t at = 0;
	for (uint64_t series = 0; series <= last; series++) {
		size_t begin = at;
		for (; at < set->cells.count && set->cells.items[at].series == series; at++) {
			const struct series_cell *cell = &set->cells.items[at];
			column_add(&columns[FIRSTS],
				   cell->first - (at > begin ? cell[-1].first : 0));
			column_add(&columns[SPANS], cell->span);
			column_add(&columns[AMOUNTS], cell->amount);
		}
		column_add(&columns[LENGTHS], at - begin);
	}
	int result = part_add_columns(html, name, columns, COLUMNS);
	columns_deinit(columns, COLUMNS);
	return result;
}
