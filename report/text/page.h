/*
 * Plain text on its way to a terminal or a file. It takes only printable text: literals, and
 * strings from a view's result. Running out of memory sets `text.failed`.
 */
#pragma once

#include <jansson.h>

#include "base/buffer.h"
#include "base/units.h"

struct page {
	struct buffer text;
	size_t width;	 /* where sentences wrap */
	bool clip_names; /* shorten a table's last column to fit `width` */
	bool continues;	 /* earlier text has been written out, and is no longer in `text` */
};

#define page_printf(page, ...) buffer_printf(&(page)->text, __VA_ARGS__)

/* A line that opens a section, after a blank one. `format` must be a literal. */
#define page_heading(page, format, ...)                                                         \
	page_printf(page, "%s" format "\n", (page)->text.size || (page)->continues ? "\n" : "", \
		    ##__VA_ARGS__)

/* Wrapped text. Its first line starts with `label`, and the others are indented as far. */
void page_paragraph(struct page *page, const char *label, const char *format, ...)
	PRINTF_LIKE(3, 4);

/* One line, shortened if the page clips names. */
void page_line(struct page *page, const char *format, ...) PRINTF_LIKE(2, 3);

/* How a value reads. What was not measured is a dash, in every style. */
enum style {
	STYLE_TEXT,
	STYLE_CALLS,	/* main > read: in a table's last column, it wraps where text is cut */
	STYLE_ID,	/* 12345 */
	STYLE_COUNT,	/* 12,345 */
	STYLE_PERCENT,	/* 12.3% */
	STYLE_DURATION, /* from nanoseconds: 1.25 ms */
	STYLE_TIME,	/* from nanoseconds since the start: 1.250000 */
	STYLE_RATIO,	/* 1.25 */
	STYLE_BAR,	/* from a percentage: #### */
};

/* The number at `path` in `object`, for any style that is not text. */
struct units_text page_number(const json_t *object, const char *path, enum style style);
