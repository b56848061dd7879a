#include "report/text/table.h"
#include "report/views/function_rows.h"
#include "report/views/parts.h"
#include "report/views/view.h"

enum {
	USUAL_FUNCTIONS = 5
};

/* Sets the row's "callers" and "caller_count", or else its "callees" and "callee_count". */
static int add_calls(const struct function_rows *rows, const struct function_sum *function,
		     bool callers, size_t limit, json_t *row)
{
	AUTO_VECTOR struct function_list calls = {0};
	TRY(function_table_calls(&rows->table, function->id, callers, &calls));
	TRY(value_set(row, callers ? "caller_count" : "callee_count",
		      value_count(calls.sums.count)));
	json_t *list = value_add_array(row, callers ? "callers" : "callees");
	for (size_t i = 0; i < MIN(calls.sums.count, limit); i++) {
		const struct function_sum *call = &calls.sums.items[i];
		json_t *weights =
			json_pack("{so so so}", "weight", parts_amount(&rows->tree, call->total),
				  "percent", value_percent(call->total, function->total), "ns",
				  parts_time(&rows->tree, call->total));
		TRY(value_append(list, value_join(function_rows_identity(call), weights)));
	}
	return list ? 0 : -ENOMEM;
}

static int compute_callers(struct report *report, json_t *result, struct error *error)
{
	CLEANUP(function_rows_deinit) struct function_rows rows = {0};
	TRY(function_rows_build(&rows, report, &report->options->shared.query, result, error));
	AUTO_VECTOR struct function_list chosen = {0};
	TRY(function_rows_choose(&rows, report->options->function, &chosen, error));
	TRY(value_set(result, "function_count", value_count(chosen.sums.count)));
	json_t *functions = value_add_array(result, "functions");
	for (size_t i = 0; i < MIN(chosen.sums.count, report_limit(report, USUAL_FUNCTIONS)); i++) {
		const struct function_sum *function = &chosen.sums.items[i];
		json_t *row = function_rows_row(&rows, function);
		TRY(value_append(functions, row));
		TRY(add_calls(&rows, function, true, report_screen_limit(report), row));
		TRY(add_calls(&rows, function, false, report_screen_limit(report), row));
	}
	return 0;
}

static void print_calls(struct page *page, const json_t *function, const char *heading,
			const char *list_key, const char *count_key)
{
	bool timed = value_at(function, "total_ns");
	const struct column columns[] = {
		{"SHARE", "percent", STYLE_PERCENT, false},
		{timed ? "TIME" : "COUNT", timed ? "ns" : "weight",
		 timed ? STYLE_DURATION : STYLE_COUNT, false},
		{"MODULE", "module", STYLE_TEXT, true},
		{heading, "qualified_name", STYLE_TEXT, false},
		{0},
	};
	if (!value_count_at(function, count_key))
		return;
	table_print(page, columns, value_at(function, list_key));
	parts_print_omitted(page, function, list_key, count_key);
}

static void print_callers(struct page *page, const json_t *result)
{
	parts_print_weight(page, value_at(result, "weight"));
	const json_t *functions = value_at(result, "functions");
	for (size_t i = 0; i < json_array_size(functions); i++) {
		const json_t *function = json_array_get(functions, i);
		page_printf(page, "\n%s", value_text_at(function, "qualified_name"));
		if (value_at(function, "module"))
			page_printf(page, " in %s", value_text_at(function, "module"));
		page_printf(page, ": %s total, %s self",
			    page_number(function, "total_percent", STYLE_PERCENT).text,
			    page_number(function, "self_percent", STYLE_PERCENT).text);
		if (value_count_at(function, "woke"))
			page_printf(page, ", %s as the waker",
				    page_number(function, "woke_percent", STYLE_PERCENT).text);
		page_printf(page, "\n");
		print_calls(page, function, "CALLED BY", "callers", "caller_count");
		print_calls(page, function, "CALLS", "callees", "callee_count");
	}
	uint64_t others = value_count_at(result, "function_count") - json_array_size(functions);
	if (others)
		page_heading(page, "(%s more; --function NAME picks one)",
			     units_count(others).text);
}

const struct view view_callers = {
	.name = "callers",
	.purpose = "who calls a function, and what it calls",
	.compute = compute_callers,
	.print = print_callers,
};
