#include "report/text/table.h"

#include "report/text/value.h"
#include "report/text/width.h"

enum {
	GAP = 2,
	INNER_WIDTH_MAX = 28,
	LAST_WIDTH_MIN = 24,
};

/* A NULL row stands for the headings. The text of a number is kept in `number`. */
static const char *cell_text(const struct column *column, const json_t *row,
			     struct units_text *number)
{
	if (!row)
		return column->heading;
	if (column->style == STYLE_TEXT)
		return value_text_at(row, column->path);
	*number = page_number(row, column->path, column->style);
	return number->text;
}

/* Gives 0 for an optional column that has nothing to show. */
static size_t column_width(const struct column *column, const json_t *rows)
{
	size_t width = width_of(column->heading);
	bool wanted = !column->optional;
	for (size_t i = 0; i < json_array_size(rows); i++) {
		const json_t *row = json_array_get(rows, i);
		struct units_text number;
		size_t cell = width_of(cell_text(column, row, &number));
		width = MAX(width, cell);
		const json_t *value = value_at(row, column->path);
		wanted |= json_is_string(value) || json_number_value(value) != 0;
	}
	if (column->style == STYLE_TEXT && column[1].path)
		width = MIN(width, INNER_WIDTH_MAX);
	return wanted ? width : 0;
}

static void print_row(struct page *page, const struct column *columns, const size_t *widths,
		      const json_t *row)
{
	size_t used = 0;
	size_t spaces = 0; /* held back until more text follows, so that no line ends in spaces */
	for (size_t i = 0; columns[i].path; i++) {
		if (!widths[i])
			continue;
		struct units_text number;
		const char *text = cell_text(&columns[i], row, &number);
		size_t room = widths[i];
		used += GAP;
		if (!columns[i + 1].path && page->clip_names)
			room = MIN(room, MAX(page->width, used + LAST_WIDTH_MIN) - used);
		size_t length = width_of(text);
		bool to_left = columns[i].style == STYLE_TEXT || columns[i].style == STYLE_BAR;
		spaces += GAP + (to_left ? 0 : room - MIN(length, room));
		if (*text) {
			page_printf(page, "%*s", (int)spaces, "");
			length = width_add_fitted(&page->text, text, room, "...");
			spaces = 0;
		}
		spaces += to_left ? room - MIN(length, room) : 0;
		used += room;
	}
	buffer_add_u8(&page->text, '\n');
}

void table_print(struct page *page, const struct column *columns, const json_t *rows)
{
	size_t widths[TABLE_COLUMNS_MAX] = {0};
	for (size_t i = 0; i < TABLE_COLUMNS_MAX && columns[i].path; i++)
		widths[i] = column_width(&columns[i], rows);
	print_row(page, columns, widths, NULL);
	for (size_t i = 0; i < json_array_size(rows); i++)
		print_row(page, columns, widths, json_array_get(rows, i));
}

void table_print_section(struct page *page, const char *heading, const struct column *columns,
			 const json_t *rows)
{
	if (!json_array_size(rows))
		return;
	page_heading(page, "%s", heading);
	table_print(page, columns, rows);
}
