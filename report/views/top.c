/* The `top` view: functions by weight, with cycles per instruction where both were sampled. */
#include "report/analysis/counter_meaning.h"
#include "report/views/function_rows.h"
#include "report/views/parts.h"
#include "report/views/view.h"

/* Sums one event by function. The table stays empty if the filters left none of the event. */
static int sum_event(const struct profile *profile, uint32_t source, struct function_rows *rows,
		     struct error *error)
{
	struct profile_query query = {.weight = WEIGHT_EVENT,
				      .event = profile->sources.items[source].is.name,
				      .roots = ROOTS_NONE};
	int result = profile_tree_build(&rows->tree, profile, &query, error);
	if (result == -ENODATA) {
		error->message[0] = '\0';
		return 0;
	}
	TRY(result);
	return function_table_build(&rows->table, profile, &rows->tree, FUNCTIONS_ALL);
}

static int find_cpi(const struct profile *profile, struct ratio *cpi)
{
	AUTO_VECTOR struct source_list sampled = {0};
	AUTO_VECTOR struct ratio_list found = {0};
	vector_for_each(source, &profile->sources)
		if (source->is.use != SOURCE_COUNTED)
			TRY(vector_append(&sampled.sources, source->is));
	TRY(ratios_find(&found, &sampled));
	vector_for_each(ratio, &found.ratios)
		if (!cpi->kind && !strcmp(ratio->kind->key, "cpi"))
			*cpi = *ratio;
	return 0;
}

/*
 * Gives each of `rows` a "cpi", if the recording has both events. The rows describe the first of
 * `functions`, in the same order.
 */
static int add_cpi(const struct report *report, const struct function_list *functions, json_t *rows,
		   struct error *error)
{
	const struct profile *profile = &report->profile;
	enum profile_weight weight = report->options->shared.query.weight;
	struct ratio cpi = {0};
	TRY(find_cpi(profile, &cpi));
	if (!cpi.kind || (weight != WEIGHT_ON_CPU && weight != WEIGHT_EVENT))
		return 0;
	CLEANUP(function_rows_deinit) struct function_rows cycles = {.table.profile = profile};
	CLEANUP(function_rows_deinit)
	struct function_rows instructions = {.table.profile = profile};
	TRY(sum_event(profile, cpi.numerator, &cycles, error));
	TRY(sum_event(profile, cpi.denominator, &instructions, error));
	for (size_t i = 0; i < json_array_size(rows); i++) {
		uint64_t above = function_table_self(&cycles.table, functions->sums.items[i].label);
		uint64_t below =
			function_table_self(&instructions.table, functions->sums.items[i].label);
		TRY(value_set(json_array_get(rows, i), "cpi",
			      above && below ? json_real((double)above / (double)below)
					     : json_null()));
	}
	return 0;
}

static int compute_top(struct report *report, json_t *result, struct error *error)
{
	CLEANUP(function_rows_deinit) struct function_rows rows = {0};
	TRY(function_rows_build(&rows, report, &report->options->shared.query, result, error));
	TRY(function_rows_add(&rows, report_screen_limit(report), result));
	return add_cpi(report, &rows.table.all, value_at(result, "functions"), error);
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
