#include "report/views/annotate/text.h"

#include <inttypes.h>

#include "report/text/table.h"
#include "report/text/width.h"
#include "report/views/parts.h"

enum {
	HOTTEST_LINES = 3,
	LOOP_MARKS_MAX = 6,
	INLINED_NAME_COLUMNS = 32,
	FILE_NAME_COLUMNS = 22, /* leaves room for the line in a column of a table */
};

/* The rows of a table as they are printed. One that has a "heading" opens a section. */
struct sheet {
	json_t *rows;
	struct buffer cell;
	bool failed;
};

static void sheet_deinit(struct sheet *sheet)
{
	json_decref(sheet->rows);
	buffer_deinit(&sheet->cell);
}

/* Gives the text that has been put together in `cell`, and empties that. */
static json_t *take_cell(struct sheet *sheet)
{
	const char *text = buffer_text(&sheet->cell);
	json_t *taken = sheet->cell.failed ? NULL : json_string(text);
	buffer_clear(&sheet->cell);
	return taken;
}

/* Most rows of a listing have no weight, and zeros would bury those that do. */
static json_t *weight_cell(const json_t *row, const char *amount, const char *key)
{
	return value_count_at(row, amount) ? json_incref(json_object_get(row, key)) : json_null();
}

/* Adds a row whose last column is `cell`. `weights` may be NULL. It takes `place` and `line`. */
static void add_row(struct sheet *sheet, const json_t *weights, json_t *place, json_t *line)
{
	const char *amount = value_at(weights, "total_ns") ? "total_ns" : "total";
	json_t *row = json_pack("{so so so so so so}", "self",
				weight_cell(weights, "self", "self_percent"), "total",
				weight_cell(weights, "total", "total_percent"), "amount",
				weight_cell(weights, "total", amount), "place", place, "line", line,
				"text", take_cell(sheet));
	sheet->failed |= value_append(sheet->rows, row) < 0;
}

static void add_heading(struct sheet *sheet)
{
	sheet->failed |=
		value_append(sheet->rows, json_pack("{so}", "heading", take_cell(sheet))) < 0;
}

static void add_gap(struct sheet *sheet)
{
	buffer_add_text(&sheet->cell, "...");
	add_row(sheet, NULL, json_null(), json_null());
}

/* `names` are the headings of the place, the line and the text. */
static void print_sheet(struct page *page, const struct sheet *sheet, const json_t *result,
			const char *const names[3])
{
	bool timed = value_at(result, "weight.total_ns");
	const struct column columns[] = {
		{"SELF", "self", STYLE_PERCENT, false},
		{"TOTAL", "total", STYLE_PERCENT, false},
		{timed ? "TIME" : "COUNT", "amount", timed ? STYLE_DURATION : STYLE_COUNT, false},
		{names[0], "place", STYLE_TEXT, true},
		{names[1], "line", STYLE_ID, true},
		{names[2], "text", STYLE_TEXT, false},
		{0},
	};
	struct table table = {.columns = columns, .blank_for_none = true};
	page->text.failed |= sheet->failed || !sheet->rows;
	table_measure(&table, sheet->rows);
	for (size_t i = 0; i < json_array_size(sheet->rows); i++) {
		const json_t *row = json_array_get(sheet->rows, i);
		if (value_at(row, "heading"))
			page_heading(page, "%s", value_text_at(row, "heading"));
		table_print_row(page, &table, value_at(row, "heading") ? NULL : row);
	}
}

static const char *text_of(const json_t *row)
{
	return json_string_value(value_at(row, "text")) ?: "";
}

static json_t *line_of(const json_t *row)
{
	return json_incref(json_object_get(row, "line"));
}

/* Appends "util.c:12". */
static void add_location(struct buffer *out, const json_t *row)
{
	if (!value_at(row, "line")) {
		buffer_add_text(out, "no line");
		return;
	}
	width_add_fitted(out, basename(value_text_at(row, "file")), FILE_NAME_COLUMNS, "...");
	buffer_printf(out, ":%" PRIu64, value_count_at(row, "line"));
}

static void add_unindented(struct buffer *out, const json_t *row)
{
	buffer_add_text(out, text_of(row) + strspn(text_of(row), " "));
}

/* Names in Rust and C++ can fill a line, so a long one loses its scopes and its arguments. */
static void add_short_name(struct buffer *out, const char *name)
{
	const char *rest = name;
	int depth = 0;
	for (const char *at = name; *at && width_of(rest) > INLINED_NAME_COLUMNS; at++) {
		depth += (*at == '<') - (*at == '>');
		if (!depth && !strncmp(at, "::", 2))
			rest = at + 2;
	}
	const char *arguments = *rest ? strchr(rest + 1, '<') : NULL;
	if (arguments && width_of(rest) > INLINED_NAME_COLUMNS)
		buffer_printf(out, "%.*s<...>", (int)(arguments - rest), rest);
	else
		buffer_add_text(out, rest);
}

static void add_inlined(struct sheet *sheet, const json_t *outer, size_t indent)
{
	const json_t *rows = value_at(outer, "inlined");
	for (size_t i = 0; i < json_array_size(rows); i++) {
		const json_t *row = json_array_get(rows, i);
		buffer_printf(&sheet->cell, "%*s> ", (int)indent, "");
		add_short_name(&sheet->cell, value_text_at(row, "function"));
		buffer_add_text(&sheet->cell, " (");
		add_location(&sheet->cell, row);
		buffer_add_text(&sheet->cell, *text_of(row) ? ")  " : ")");
		add_unindented(&sheet->cell, row);
		add_row(sheet, row, json_null(), json_null());
		add_inlined(sheet, row, indent + 2);
	}
}

static void print_hottest(struct page *page, const json_t *result)
{
	CLEANUP(sheet_deinit) struct sheet sheet = {.rows = json_array()};
	buffer_add_text(&sheet.cell, "Hottest lines");
	add_heading(&sheet);
	for (size_t i = 0; i < HOTTEST_LINES; i++) {
		const json_t *row = json_array_get(value_at(result, "lines"), i);
		if (!value_count_at(row, "total"))
			break;
		add_location(&sheet.cell, row);
		json_t *place = take_cell(&sheet);
		add_unindented(&sheet.cell, row);
		add_row(&sheet, row, place, json_null());
	}
	print_sheet(page, &sheet, result, (const char *const[]){"LINE", "", "SOURCE"});
}

static void add_file_heading(struct sheet *sheet, const json_t *result, const char *name)
{
	const json_t *sources = value_at(result, "sources"), *source = NULL;
	for (size_t i = 0; i < json_array_size(sources) && !source; i++)
		if (!strcmp(value_text_at(json_array_get(sources, i), "file"), name))
			source = json_array_get(sources, i);
	buffer_add_text(&sheet->cell, json_string_value(value_at(source, "path")) ?: name);
	if (json_is_true(value_at(source, "embedded")))
		buffer_add_text(&sheet->cell, " (as the copy has it)");
	if (value_at(source, "problem"))
		buffer_printf(&sheet->cell, " %s", value_text_at(source, "problem"));
	add_heading(sheet);
}

/* By file and line, with the code that has no line last. */
static int compare_lines(const void *first, const void *second)
{
	const json_t *a = *(const json_t *const *)first, *b = *(const json_t *const *)second;
	return COMPARE(!value_at(a, "line"), !value_at(b, "line"))
		       ?: strcmp(value_text_at(a, "file"), value_text_at(b, "file"))
		       ?: COMPARE(value_count_at(a, "line"), value_count_at(b, "line"));
}

static void print_source(struct page *page, const json_t *result)
{
	const json_t *lines = value_at(result, "lines"), *previous = NULL;
	CLEANUP(sheet_deinit) struct sheet sheet = {.rows = json_array()};
	AUTO_VECTOR VECTOR(const json_t *) sorted = {0};
	for (size_t i = 0; i < json_array_size(lines); i++)
		sheet.failed |= vector_append(&sorted, json_array_get(lines, i)) < 0;
	vector_sort(&sorted, compare_lines);
	uint64_t unlisted = value_count_at(result, "line_count");
	for (size_t i = 0; i < sorted.count; i++) {
		const json_t *row = sorted.items[i];
		const char *file = value_text_at(row, "file");
		if (!previous || strcmp(file, value_text_at(previous, "file")) != 0)
			add_file_heading(&sheet, result,
					 value_at(row, "line") ? file : "At no known line");
		else if (value_at(row, "text") &&
			 value_count_at(row, "line") != value_count_at(previous, "line") + 1)
			add_gap(&sheet);
		buffer_add_text(&sheet.cell, text_of(row));
		add_row(&sheet, row, json_null(), line_of(row));
		add_inlined(&sheet, row, strspn(text_of(row), " ") + 2);
		unlisted -= value_count_at(row, "total") > 0;
		previous = row;
	}
	print_sheet(page, &sheet, result, (const char *const[]){"", "LINE", "SOURCE"});
	parts_print_unlisted(page, unlisted);
}

/* Each loop is a bar, with a slash at its first instruction and a backslash at its last. */
static void add_loop_marks(struct buffer *out, const json_t *row, uint64_t width)
{
	uint64_t depth = MIN(value_count_at(row, "loop_depth"), width);
	char last = json_is_true(value_at(row, "starts_loop")) ? '/'
		    : json_is_true(value_at(row, "ends_loop")) ? '\\'
							       : '|';
	for (uint64_t i = 1; width && i <= width + 1; i++)
		buffer_add_u8(out, i < depth ? '|' : i == depth ? (uint8_t)last : ' ');
}

static bool differs(const json_t *a, const json_t *b, const char *key)
{
	return !a || !json_equal(json_object_get(a, key), json_object_get(b, key));
}

static void add_instruction(struct sheet *sheet, const json_t *row, const json_t *previous,
			    uint64_t loop_width)
{
	if (differs(previous, row, "in") || differs(previous, row, "module")) {
		buffer_printf(&sheet->cell, "Instructions of %s in %s",
			      json_string_value(value_at(row, "in")) ?: "unknown code",
			      value_text_at(row, "module"));
		add_heading(sheet);
	} else if (value_count_at(previous, "address") + value_count_at(previous, "size") !=
		   value_count_at(row, "address")) {
		add_gap(sheet);
	}
	add_loop_marks(&sheet->cell, row, loop_width);
	buffer_add_text(&sheet->cell, text_of(row));
	if (value_at(row, "inlined")) {
		buffer_add_text(&sheet->cell, "  # ");
		add_short_name(&sheet->cell, value_text_at(row, "inlined"));
	}
	add_row(sheet, row, json_sprintf("%" PRIx64, value_count_at(row, "address")), line_of(row));
}

static void print_instructions(struct page *page, const json_t *result)
{
	const json_t *rows = value_at(result, "instructions");
	CLEANUP(sheet_deinit) struct sheet sheet = {.rows = json_array()};
	uint64_t depth = 0;
	for (size_t i = 0; i < json_array_size(rows); i++)
		depth = MAX(depth, value_count_at(json_array_get(rows, i), "loop_depth"));
	for (size_t i = 0; i < json_array_size(rows); i++)
		add_instruction(&sheet, json_array_get(rows, i),
				i ? json_array_get(rows, i - 1) : NULL, MIN(depth, LOOP_MARKS_MAX));
	print_sheet(page, &sheet, result, (const char *const[]){"ADDRESS", "LINE", "INSTRUCTION"});
	parts_print_omitted(page, result, "instructions", "instruction_count");
	if (depth)
		page_printf(page, "  (a bar from / to \\ is a loop)\n");
}

static void print_others(struct page *page, const json_t *result)
{
	static const struct column columns[] = {
		{"SELF", "self_percent", STYLE_PERCENT, false},
		{"TOTAL", "total_percent", STYLE_PERCENT, false},
		{"FUNCTION", "unique_name", STYLE_TEXT, false},
		{0},
	};
	table_print_section(page,
			    "Other functions that match; give --function a whole name to pick one",
			    columns, value_at(result, "other_functions"));
	parts_print_omitted(page, result, "other_functions", "other_function_count");
}

static const char *explain_excess(const json_t *function)
{
	if (json_is_true(value_at(function, "recursive")))
		return " It calls itself, so the totals add up to over 100%.";
	if (json_is_true(value_at(function, "wakes_itself")))
		return " It both waits and wakes, so the totals add up to over 100%.";
	return "";
}

void annotate_print(struct page *page, const json_t *result)
{
	const json_t *function = value_at(result, "function");
	parts_print_weight(page, value_at(result, "weight"));
	page_printf(page, "\n%s", value_text_at(function, "qualified_name"));
	if (value_at(function, "module"))
		page_printf(page, " in %s", value_text_at(function, "module"));
	page_printf(page, ": %s total, %s self\n",
		    page_number(function, "total_percent", STYLE_PERCENT).text,
		    page_number(function, "self_percent", STYLE_PERCENT).text);
	page_paragraph(page, "", "The shares below are of its total.%s", explain_excess(function));
	if (value_count_at(result, "line_count") > 1)
		print_hottest(page, result);
	if (json_array_size(value_at(result, "lines")))
		print_source(page, result);
	if (json_array_size(value_at(result, "instructions")))
		print_instructions(page, result);
	if (value_at(result, "skid")) {
		page_printf(page, "\n");
		page_paragraph(page, "", "%s", value_text_at(result, "skid"));
	}
	print_others(page, result);
}
