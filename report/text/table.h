/* Prints an array of JSON objects as aligned columns: numbers to the right, text to the left. */
#pragma once

#include "report/text/page.h"

enum {
	TABLE_COLUMNS_MAX = 16
};

struct column {
	const char *heading;
	const char *path; /* in each row; NULL ends a list of columns */
	enum style style;
	bool optional; /* left out when it would hold only dashes and zeros */
};

/* Only the last column may be as wide as it likes, so long names go there. */
void table_print(struct page *page, const struct column *columns, const json_t *rows);

/* For a table with other lines between its rows. Measure all the rows, then print each. */
struct table {
	const struct column *columns;
	size_t widths[TABLE_COLUMNS_MAX];
	bool one_line; /* a chain of calls that is too long loses its middle, and does not wrap */
	bool blank_for_none; /* a cell with no value is empty, and not a dash */
};

void table_measure(struct table *table, const json_t *rows);
void table_measure_row(struct table *table, const json_t *row);

/* How wide a cell of the last column may be before it is cut. */
size_t table_last_room(const struct page *page, const struct table *table);

/* A NULL row stands for the headings. */
void table_print_row(struct page *page, const struct table *table, const json_t *row);

/* Continues the row above with a chain of calls, in its last column. */
void table_print_below(struct page *page, const struct table *table, const char *calls);

/* The table under a heading, or nothing at all if it has no rows. */
void table_print_section(struct page *page, const char *heading, const struct column *columns,
			 const json_t *rows);
