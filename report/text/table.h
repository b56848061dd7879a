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

/* The table under a heading, or nothing at all if it has no rows. */
void table_print_section(struct page *page, const char *heading, const struct column *columns,
			 const json_t *rows);
