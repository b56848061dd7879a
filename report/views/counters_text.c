#include "report/views/counters_text.h"

#include "report/text/value.h"

enum {
	CELL_WIDTH = 15,
	LABEL_WIDTH = 10,
};

static bool is_time(const json_t *counter)
{
	return !strcmp(value_text_at(counter, "unit"), "ns");
}

static struct units_text amount_text(const json_t *counter, const json_t *value)
{
	struct units_text result = {"-"};
	double number = json_number_value(value);
	if (!json_is_number(value))
		return result;
	bool whole = json_is_integer(value) || (number >= 1000 && number < 0x1p63);
	uint64_t count = json_is_integer(value) ? (uint64_t)json_integer_value(value)
			 : whole		? (uint64_t)number
						: 0;
	if (whole)
		return count && is_time(counter) ? units_duration(count) : units_count(count);
	(void)snprintf(result.text, sizeof(result.text), number > 0 ? "%.4g" : "0", number);
	return result;
}

static struct units_text ratio_text(const json_t *ratio, const json_t *value)
{
	struct units_text result = {"-"};
	bool share = json_is_true(value_at(ratio, "is_share"));
	if (json_is_number(value))
		(void)snprintf(result.text, sizeof(result.text), "%.*f%s", share ? 2 : 3,
			       json_number_value(value) * (share ? 100 : 1), share ? "%" : "");
	return result;
}

static void print_mode(struct page *page, const json_t *row)
{
	if (value_at(row, "mode"))
		page_printf(page, "  (%s mode only)", value_text_at(row, "mode"));
}

static void print_totals(struct page *page, const json_t *result)
{
	const json_t *counters = value_at(result, "counters");
	if (value_at(result, "span_ns"))
		page_heading(page, "Counters, over %s",
			     page_number(result, "span_ns", STYLE_DURATION).text);
	else
		page_heading(page, "Counters");
	page_printf(page, "  %19s  %15s  %7s  %s\n", "TOTAL", "PER SECOND", "COUNTED", "EVENT");
	for (size_t i = 0; i < json_array_size(counters); i++) {
		const json_t *counter = json_array_get(counters, i),
			     *value = value_at(counter, "value");
		page_printf(page, "  %19s  %15s  %7s  %s",
			    value ? amount_text(counter, value).text
				  : value_text_at(counter, "status"),
			    amount_text(counter, value_at(counter, "per_second")).text,
			    page_number(counter, "counted_percent", STYLE_PERCENT).text,
			    value_text_at(counter, "name"));
		if (value_at(counter, "unit") && !is_time(counter))
			page_printf(page, ", in %s", value_text_at(counter, "unit"));
		print_mode(page, counter);
		page_printf(page, "%s\n",
			    json_is_true(value_at(counter, "uncore")) ? "  (whole machine)" : "");
	}
}

static void print_ratios(struct page *page, const json_t *ratios)
{
	if (json_array_size(ratios))
		page_heading(page, "Ratios");
	for (size_t i = 0; i < json_array_size(ratios); i++) {
		const json_t *ratio = json_array_get(ratios, i);
		page_printf(page, "  %9s  %-21s  %s",
			    ratio_text(ratio, value_at(ratio, "value")).text,
			    value_text_at(ratio, "name"), value_text_at(ratio, "title"));
		print_mode(page, ratio);
		page_printf(page, "\n");
	}
}

/* Rows by CPU or by time, with a column for each counter that ran and then for each ratio. */
struct grid {
	const json_t *counters;
	const json_t *ratios;
	const char *title;
	const char *heading;
	const char *key;
	enum style style;
};

/* NULL for a column that is left out. */
static const json_t *column_at(const struct grid *grid, size_t index)
{
	size_t counters = json_array_size(grid->counters);
	const json_t *column = index < counters ? json_array_get(grid->counters, index)
						: json_array_get(grid->ratios, index - counters);
	return value_at(column, "value") ? column : NULL;
}

static int column_width(const json_t *column)
{
	size_t length = strlen(value_text_at(column, "name"));
	return (int)MIN(MAX(length, CELL_WIDTH), 200);
}

/* With no row, it prints the headings. */
static void print_row(struct page *page, const struct grid *grid, const json_t *row, size_t first,
		      size_t end)
{
	size_t counters = json_array_size(grid->counters);
	page_printf(page, "  %*s", LABEL_WIDTH,
		    row ? page_number(row, grid->key, grid->style).text : grid->heading);
	for (size_t i = first; i < end; i++) {
		const json_t *column = column_at(grid, i);
		if (!column)
			continue;
		struct units_text cell =
			i < counters
				? amount_text(column,
					      json_array_get(json_object_get(row, "values"), i))
				: ratio_text(column, json_array_get(json_object_get(row, "ratios"),
								    i - counters));
		page_printf(page, "  %*s", column_width(column),
			    row ? cell.text : value_text_at(column, "name"));
	}
	page_printf(page, "\n");
}

/* The columns from `first` up to `end`. Those that do not fit the page go into further blocks. */
struct block {
	struct page *page;
	const struct grid *grid;
	size_t first;
	size_t end;
	size_t row_count;
	json_t *held; /* the first row, until a second shows that there is more than the total */
};

static void block_deinit(struct block *block)
{
	json_decref(block->held);
}

/* Moves on to the next columns. Gives false if there are none. */
static bool next_block(struct block *block)
{
	const struct grid *grid = block->grid;
	size_t columns = json_array_size(grid->counters) + json_array_size(grid->ratios);
	size_t width = 2 + LABEL_WIDTH, shown = 0;
	block->row_count = 0;
	for (block->first = block->end; block->end < columns; block->end++) {
		const json_t *column = column_at(grid, block->end);
		width += column ? 2 + (size_t)column_width(column) : 0;
		if (shown && width > block->page->width && column)
			break;
		shown += column != NULL;
	}
	return shown;
}

static void add_to_block(void *context, json_t *row)
{
	struct block *block = context;
	const struct grid *grid = block->grid;
	if (++block->row_count == 1) {
		json_decref(block->held);
		block->held = json_incref(row);
		return;
	}
	if (block->row_count == 2) {
		page_heading(block->page, "%s%s", grid->title, block->first ? ", continued" : "");
		print_row(block->page, grid, NULL, block->first, block->end);
		print_row(block->page, grid, block->held, block->first, block->end);
	}
	print_row(block->page, grid, row, block->first, block->end);
}

void counters_view_print(struct page *page, const json_t *result)
{
	const json_t *counters = value_at(result, "counters"), *ratios = value_at(result, "ratios");
	const json_t *cpus = value_at(result, "cpus");
	print_totals(page, result);
	print_ratios(page, ratios);
	const struct grid grid = {counters, ratios, "By CPU", "CPU", "cpu", STYLE_ID};
	CLEANUP(block_deinit) struct block block = {.page = page, .grid = &grid};
	while (next_block(&block))
		for (size_t i = 0; i < json_array_size(cpus); i++)
			add_to_block(&block, json_array_get(cpus, i));
}

int counters_view_print_series(struct page *page, const json_t *result,
			       const struct item_list *rows)
{
	const json_t *counters = value_at(result, "counters"), *ratios = value_at(result, "ratios");
	const struct grid grid = {counters, ratios, "Over time", "UNTIL", "end_ns", STYLE_TIME};
	CLEANUP(block_deinit) struct block block = {.page = page, .grid = &grid};
	while (next_block(&block))
		TRY(rows->each(rows, add_to_block, &block));
	return 0;
}
