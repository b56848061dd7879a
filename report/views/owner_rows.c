#include "report/views/owner_rows.h"

#include "report/analysis/owners.h"
#include "report/text/table.h"
#include "report/text/width.h"
#include "report/views/parts.h"

enum {
	USUAL_OWNERS = 6,
	USUAL_LINES = 7,
	MINOR_PART = 200, /* a screenful has no owner with under a 200th of the weight */
	HELPER_PART = 20, /* a helper is listed if it has a twentieth of all the weight */
};

static json_t *sum_row(const struct function_rows *rows, const struct owner_sum *sum)
{
	const struct function_sum *function =
		&rows->table.by_id.items[sum->helper ? sum->helper : sum->function];
	json_t *own = json_pack("{sb so so so}", "inlined", sum->inlined, "own",
				parts_amount(&rows->tree, sum->weight), "own_percent",
				value_percent(sum->weight, rows->tree.nodes.items[0].total),
				"own_ns", parts_time(&rows->tree, sum->weight));
	return value_join(sum->helper ? function_rows_identity(function)
				      : function_rows_row(rows, function),
			  own);
}

static json_t *helper_rows(const struct function_rows *rows, const struct owner_list *list,
			   uint32_t owner)
{
	AUTO_VALUE json_t *helpers = json_array();
	vector_for_each(sum, &list->sums) {
		if ((double)sum->weight * HELPER_PART < (double)rows->tree.nodes.items[0].total)
			break;
		if (sum->function == owner && sum->helper &&
		    value_append(helpers, sum_row(rows, sum)) < 0)
			return NULL;
	}
	return TAKE(helpers);
}

json_t *owner_rows_list(const struct function_rows *rows, size_t limit)
{
	AUTO_VECTOR struct owner_list list = {0};
	if (owner_list_build(&list, &rows->table) < 0)
		return NULL;
	AUTO_VALUE json_t *owners = json_array();
	size_t lines = 0;
	vector_for_each(sum, &list.sums) {
		if (json_array_size(owners) == (limit ? limit : USUAL_OWNERS) ||
		    (!limit && lines &&
		     (lines >= USUAL_LINES ||
		      sum->weight < rows->tree.nodes.items[0].total / MINOR_PART)))
			break;
		if (sum->helper)
			continue;
		json_t *helpers = helper_rows(rows, &list, sum->function);
		lines += 1 + json_array_size(helpers);
		if (value_append(owners, value_join(sum_row(rows, sum),
						    json_pack("{so}", "helpers", helpers))) < 0)
			return NULL;
	}
	return TAKE(owners);
}

/* Prints a row with `prefix` before its name. A long name is cut, so that the mark still shows. */
static void print_line(struct page *page, const struct table *table, const json_t *row,
		       const char *prefix)
{
	const char *mark = json_is_true(value_at(row, "inlined")) ? " [inlined]" : "";
	CLEANUP(buffer_deinit) struct buffer cell = {0};
	buffer_add_text(&cell, prefix);
	width_add_fitted(&cell, value_text_at(row, "qualified_name"),
			 table_last_room(page, table) - strlen(prefix) - strlen(mark), "...");
	buffer_add_text(&cell, mark);
	AUTO_VALUE json_t *line = value_join(json_deep_copy(row),
					     json_pack("{so}", "name", value_from_buffer(&cell)));
	page->text.failed |= !line;
	if (line)
		table_print_row(page, table, line);
}

void owner_rows_print(struct page *page, const json_t *result)
{
	bool timed = value_at(result, "weight.total_ns");
	const struct column columns[] = {
		{"OWN", "own_percent", STYLE_PERCENT, false},
		{timed ? "TIME" : "COUNT", timed ? "own_ns" : "own",
		 timed ? STYLE_DURATION : STYLE_COUNT, false},
		{"TOTAL", "total_percent", STYLE_PERCENT, false},
		{"MODULE", "module", STYLE_TEXT, true},
		{"FUNCTION", "name", STYLE_TEXT, false},
		{0},
	};
	const json_t *owners = value_at(result, "own_functions");
	struct table table = {.columns = columns};
	table_measure(&table, owners);
	for (size_t i = 0; i < json_array_size(owners); i++)
		table_measure(&table, value_at(json_array_get(owners, i), "helpers"));
	parts_print_weight(page, value_at(result, "weight"));
	table_print_row(page, &table, NULL);
	for (size_t i = 0; i < json_array_size(owners); i++) {
		const json_t *helpers = value_at(json_array_get(owners, i), "helpers");
		print_line(page, &table, json_array_get(owners, i), "");
		for (size_t j = 0; j < json_array_size(helpers); j++)
			print_line(page, &table, json_array_get(helpers, j), "  of which ");
	}
}
