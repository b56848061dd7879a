#include "report/views/function_cpi.h"

#include "report/analysis/counter_meaning.h"
#include "report/views/function_rows.h"

/* One event's own weight in each function, by module and then by name. */
static int add_weights(const struct report *report, const char *event, json_t *weights,
		       struct error *error)
{
	struct profile_query query = {.weight = WEIGHT_EVENT, .event = event, .roots = ROOTS_NONE};
	CLEANUP(function_rows_deinit) struct function_rows rows = {0};
	int result = profile_tree_build(&rows.tree, &report->profile, &query, error);
	if (result == -ENODATA) {
		error->message[0] = '\0';
		return 0;
	}
	TRY(result);
	TRY(function_table_build(&rows.table, &report->profile, &rows.tree));
	vector_for_each(sum, &rows.table.all.sums) {
		AUTO_VALUE json_t *identity = function_rows_identity(sum);
		if (!identity)
			return -ENOMEM;
		const char *module = value_text_at(identity, "module");
		if (!json_object_get(weights, module))
			TRY(value_set(weights, module, json_object()));
		TRY(value_set(json_object_get(weights, module), value_text_at(identity, "name"),
			      value_count(sum->self)));
	}
	return 0;
}

static uint64_t weight_of(const json_t *weights, const json_t *row)
{
	const json_t *module = json_object_get(weights, value_text_at(row, "module"));
	return (uint64_t)json_integer_value(json_object_get(module, value_text_at(row, "name")));
}

static int find_cpi(const struct profile *profile, struct ratio *cpi)
{
	CLEANUP(cleanup_free) struct source_list sampled = {0};
	CLEANUP(cleanup_free) struct ratio_list found = {0};
	vector_for_each(source, &profile->sources)
		if (source->is.use != SOURCE_COUNTED)
			TRY(vector_append(&sampled.sources, source->is));
	TRY(ratios_find(&found, &sampled));
	vector_for_each(ratio, &found.ratios)
		if (!cpi->kind && !strcmp(ratio->kind->key, "cpi"))
			*cpi = *ratio;
	return 0;
}

int function_cpi_add(const struct report *report, json_t *result, struct error *error)
{
	const struct profile *profile = &report->profile;
	enum profile_weight weight = report->options->shared.query.weight;
	struct ratio cpi = {0};
	TRY(find_cpi(profile, &cpi));
	if (!cpi.kind || (weight != WEIGHT_ON_CPU && weight != WEIGHT_EVENT))
		return 0;
	AUTO_VALUE json_t *cycles = json_object();
	AUTO_VALUE json_t *instructions = json_object();
	TRY(add_weights(report, profile->sources.items[cpi.numerator].is.name, cycles, error));
	TRY(add_weights(report, profile->sources.items[cpi.denominator].is.name, instructions,
			error));
	const json_t *rows = value_at(result, "functions");
	for (size_t i = 0; i < json_array_size(rows); i++) {
		json_t *row = json_array_get(rows, i);
		uint64_t above = weight_of(cycles, row), below = weight_of(instructions, row);
		TRY(value_set(row, "cpi",
			      above && below ? json_real((double)above / (double)below)
					     : json_null()));
	}
	return 0;
}
