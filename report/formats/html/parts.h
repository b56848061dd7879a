/*
 * Embeds data in the page as parts, each in a <script> element of its own. A part is deflated and
 * base64-encoded, so no text from a recording can be mistaken for markup. Most parts are a list of
 * columns, where a column is a count followed by that many varints.
 */
#pragma once

#include "base/buffer.h"
#include "report/analysis/time_series.h"

/* Zeroed is empty. */
struct part_column {
	struct buffer numbers;
	uint64_t count;
};

static inline void column_add(struct part_column *column, uint64_t number)
{
	buffer_add_varint(&column->numbers, number);
	column->count++;
}

void columns_deinit(struct part_column *columns, size_t count);

/* Each appends an element to `html`, and gives 0 or -ENOMEM. */
int part_add_bytes(struct buffer *html, const char *name, const void *bytes, size_t size);
int part_add_columns(struct buffer *html, const char *name, const struct part_column *columns,
		     size_t count);

/* Adds the series from 1 to `last`. It empties the set, to make room for compressing. */
int part_add_series(struct series_set *set, uint32_t last, const char *name, struct buffer *html);
