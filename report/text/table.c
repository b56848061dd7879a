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
	if (column->style == STYLE_TEXT || column->style == STYLE_CALLS)
		return value_text_at(row, column->path);
	*number = page_number(row, column->path, column->style);
	return number->text;
}

/* Gives 0 for an optional column that has nothing to show. */
static size_t column_width(const struct column *column, const json_t *row)
{
	struct units_text number;
	size_t cell = width_of(cell_text(column, row, &number));
	size_t width = MAX(width_of(column->heading), cell);
	const json_t *value = row ? value_at(row, column->path) : NULL;
	bool wanted = !column->optional || json_is_string(value) || json_number_value(value) != 0;
	if (column->style == STYLE_TEXT && column[1].path)
		width = MIN(width, INNER_WIDTH_MAX);
	return wanted ? width : 0;
}

/* How wide a last column may be, if it begins at `start`. */
static size_t room_from(const struct page *page, size_t start)
{
	return page->clip_names ? MAX(page->width, start + LAST_WIDTH_MIN) - start : SIZE_MAX;
}

/* The bytes of as many whole names of a chain of calls as fit, and of at least one. */
static size_t fitting_calls(const char *calls, size_t room)
{
	size_t size = strlen(calls);
	if (width_of(calls) <= room)
		return size;
	for (const char *at = calls; (at = strstr(at, " > ")); at++) {
		size_t end = (size_t)(at - calls) + strlen(" >");
		/* The "..." that ends a chain stays with the name before it. */
		if ((end > room || !strcmp(at, " > ...")) && calls[size])
			break;
		size = end;
	}
	return size;
}

/* Gives false, and prints nothing, if even the first and last names do not fit. */
static bool print_ends_of_calls(struct page *page, const char *calls, size_t room)
{
	const char *last = NULL;
	for (const char *at = calls; (at = strstr(at, " > ")); at++)
		last = at;
	size_t tail = last ? strlen(" ...") + width_of(last) : SIZE_MAX;
	if (width_of(calls) <= room || tail >= room)
		return false;
	size_t size = fitting_calls(calls, room - tail);
	if (size > room - tail)
		return false;
	bool has_dots =
		size >= strlen("... >") && !strncmp(calls + size - strlen("... >"), "...", 3);
	page_printf(page, "%.*s%s%s", (int)(has_dots ? size - strlen(" >") : size), calls,
		    has_dots ? "" : " ...", last);
	return true;
}

/* Prints a chain of calls from column `indent` on. It is fitted only if the page clips names. */
static void print_calls(struct page *page, const char *calls, size_t indent, bool one_line)
{
	size_t room = room_from(page, indent);
	if (one_line) {
		if (!print_ends_of_calls(page, calls, room))
			width_add_fitted(&page->text, calls, room, "...");
		return;
	}
	for (;;) {
		size_t size = fitting_calls(calls, room);
		AUTO_FREE char *line = strndup(calls, size);
		page->text.failed |= !line;
		width_add_fitted(&page->text, line ? line : "", room,
				 calls[size] ? "... >" : "...");
		if (!calls[size])
			return;
		page_printf(page, "\n%*s", (int)indent, "");
		calls += size + 1;
	}
}

static size_t last_column_start(const struct table *table)
{
	size_t start = GAP;
	for (size_t i = 0; table->columns[i + 1].path; i++)
		start += table->widths[i] ? table->widths[i] + GAP : 0;
	return start;
}

size_t table_last_room(const struct page *page, const struct table *table)
{
	return room_from(page, last_column_start(table));
}

void table_print_below(struct page *page, const struct table *table, const char *calls)
{
	size_t indent = last_column_start(table);
	page_printf(page, "%*s", (int)indent, "");
	print_calls(page, calls, indent, false);
	buffer_add_u8(&page->text, '\n');
}

void table_print_row(struct page *page, const struct table *table, const json_t *row)
{
	const struct column *columns = table->columns;
	const size_t *widths = table->widths;
	size_t used = 0;
	size_t spaces = 0; /* held back until more text follows, so that no line ends in spaces */
	for (size_t i = 0; columns[i].path; i++) {
		if (!widths[i])
			continue;
		struct units_text number;
		const char *text = cell_text(&columns[i], row, &number);
		if (table->blank_for_none && row && !value_at(row, columns[i].path))
			text = "";
		size_t room = widths[i];
		used += GAP;
		if (columns[i].style == STYLE_CALLS) {
			page_printf(page, "%*s", (int)(spaces + GAP), "");
			print_calls(page, text, used, table->one_line);
			break;
		}
		size_t length = width_of(text);
		bool to_left = columns[i].style == STYLE_TEXT || columns[i].style == STYLE_BAR;
		if (!columns[i + 1].path)
			room = to_left ? room_from(page, used) : MIN(room, room_from(page, used));
		spaces += GAP + (to_left ? 0 : room - MIN(length, room));
		if (*text) {
			page_printf(page, "%*s", (int)spaces, "");
			length = width_add_fitted(&page->text, text, room, "...");
			spaces = 0;
		}
		if (!columns[i + 1].path)
			break;
		spaces += to_left ? room - MIN(length, room) : 0;
		used += room;
	}
	buffer_add_u8(&page->text, '\n');
}

void table_measure_row(struct table *table, const json_t *row)
{
	for (size_t i = 0; i < TABLE_COLUMNS_MAX && table->columns[i].path; i++) {
		size_t width = column_width(&table->columns[i], row);
		table->widths[i] = MAX(table->widths[i], width);
	}
}

void table_measure(struct table *table, const json_t *rows)
{
	table_measure_row(table, NULL);
	for (size_t i = 0; i < json_array_size(rows); i++)
		table_measure_row(table, json_array_get(rows, i));
}

void table_print(struct page *page, const struct column *columns, const json_t *rows)
{
	struct table table = {.columns = columns};
	table_measure(&table, rows);
	table_print_row(page, &table, NULL);
	for (size_t i = 0; i < json_array_size(rows); i++)
		table_print_row(page, &table, json_array_get(rows, i));
}

void table_print_section(struct page *page, const char *heading, const struct column *columns,
			 const json_t *rows)
{
	if (!json_array_size(rows))
		return;
	page_heading(page, "%s", heading);
	table_print(page, columns, rows);
}
