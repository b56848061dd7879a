#include "report/views/function_cpi.h"
#include "report/views/function_rows.h"
#include "report/views/parts.h"
#include "report/views/view.h"

static int compute_top(struct report *report, json_t *result, struct error *error)
{
	CLEANUP(function_rows_deinit) struct function_rows rows = {0};
	TRY(function_rows_build(&rows, report, &report->options->shared.query, result, error));
	TRY(function_rows_add(&rows, report_screen_limit(report), result));
	return function_cpi_add(report, &rows.table.all, value_at(result, "functions"), error);
}

static void print_top(struct page *page, const json_t *result)
{
	function_rows_print(page, result);
	parts_print_omitted(page, result, "functions", "function_count");
}

const struct view view_top = {
	.name = "top",
	.purpose = "functions by their own (self) and total weight",
	.compute = compute_top,
	.print = print_top,
};
