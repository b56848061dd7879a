#include "report/views/function_rows.h"

#include "base/text.h"
#include "profile/identity.h"
#include "profile/reshape.h"
#include "profile/tiers.h"
#include "report/text/table.h"
#include "report/views/parts.h"

int function_rows_build(struct function_rows *rows, struct report *report,
			const struct profile_query *query, json_t *result, struct error *error)
{
	struct profile_query merged = *query;
	merged.roots = ROOTS_NONE;
	merged.keep_shares = true;
	TRY(report_build_tree(report, &merged, &rows->tree, error));
	TRY(function_table_build(&rows->table, &report->profile, &rows->tree, FUNCTIONS_ALL));
	return value_set(result, "weight", parts_weight(&rows->tree));
}

void function_rows_deinit(struct function_rows *rows)
{
	function_table_deinit(&rows->table);
	profile_tree_deinit(&rows->tree);
}

/* How well a function fits the value of --function. */
enum fit {
	FIT_NONE,
	FIT_IN_DETAIL, /* the value is a part of the name with its detail and module */
	FIT_IN_NAME,
	FIT_WHOLE,
};

/* Gives an enum fit, or -ENOMEM. */
static int fit_of(const struct profile *profile, const struct function_sum *sum, const char *name,
		  struct buffer *text)
{
	const struct profile_label *label = sum->label;
	int is_named = name ? profile_label_is_named(profile, label, name, text) : true;
	TRY(is_named);
	if (is_named)
		return FIT_WHOLE;
	if (strstr(label->name, name))
		return FIT_IN_NAME;
	buffer_clear(text);
	label_add_qualified_name(text, label);
	buffer_add_text(text, " in ");
	text_add_printable(text, sum->module);
	const char *full = buffer_text(text);
	TRY(buffer_status(text));
	/* A match must begin in the name, or a module's name would choose all of its code. */
	const char *found = strstr(full, name);
	return found && found < full + strlen(label->name) ? FIT_IN_DETAIL : FIT_NONE;
}

int function_rows_choose(const struct function_rows *rows, const char *name,
			 struct function_list *chosen, struct error *error)
{
	CLEANUP(buffer_deinit) struct buffer plain = {0}, text = {0};
	if (name && tier_add_plain_name(&plain, name))
		name = buffer_text(&plain);
	TRY(buffer_status(&plain));
	int best = FIT_IN_DETAIL;
	vector_for_each(sum, &rows->table.all.sums) {
		int fit = fit_of(rows->table.profile, sum, name, &text);
		TRY(fit);
		if (fit > best)
			chosen->sums.count = 0;
		best = MAX(best, fit);
		if (fit == best)
			TRY(vector_append(&chosen->sums, *sum));
	}
	if (!chosen->sums.count)
		return error_set(
			error, ENODATA,
			"no function in the %s stacks has '%s' in its name; --view top lists them%s",
			profile_weight_name(rows->tree.query.weight), name ? name : "",
			profile_hides_runtime(rows->table.profile)
				? ", and --runtime-frames show adds the interpreter's"
				: "");
	return 0;
}

json_t *function_rows_identity(const struct function_sum *sum)
{
	CLEANUP(buffer_deinit) struct buffer qualified = {0}, unique = {0};
	label_add_qualified_name(&qualified, sum->label);
	label_add_unique_name(&unique, sum->label);
	return json_pack("{so so so so ss}", "name", value_text(sum->label->name), "qualified_name",
			 value_from_buffer(&qualified), "unique_name", value_from_buffer(&unique),
			 "module", value_text(sum->module), "kind",
			 label_kind_name(sum->label->kind));
}

/* Gives an object with "other_names" if a linker folded the function's code, or an empty one. */
static json_t *describe_folding(const struct profile *profile, const struct profile_label *label)
{
	struct other_names others;
	if (symbolizer_other_names(profile->recording->symbolizer, label->module, label->start,
				   &others) < 0)
		return NULL;
	AUTO_VALUE json_t *result = json_object();
	json_t *names = others.count ? value_add_array(result, "other_names") : NULL;
	for (uint32_t i = 0; i < others.count; i++)
		if (value_append(names, value_text(others.names[i])) < 0)
			return NULL;
	return TAKE(result);
}

json_t *function_rows_row(const struct function_rows *rows, const struct function_sum *sum)
{
	const struct profile_tree *tree = &rows->tree;
	uint64_t whole = tree->nodes.items[0].total;
	json_t *row = value_join(
		function_rows_identity(sum),
		json_pack("{so so so so so so}", "self", parts_amount(tree, sum->self),
			  "self_percent", value_percent(sum->self, whole), "self_ns",
			  parts_time(tree, sum->self), "total", parts_amount(tree, sum->total),
			  "total_percent", value_percent(sum->total, whole), "total_ns",
			  parts_time(tree, sum->total)));
	row = value_join(row, describe_folding(rows->table.profile, sum->label));
	if (tree->query.weight != WEIGHT_WAKERS && !rows->table.has_wakers)
		return row;
	return value_join(row, json_pack("{so so so}", "woke", parts_amount(tree, sum->woke),
					 "woke_percent", value_percent(sum->woke, whole), "woke_ns",
					 parts_time(tree, sum->woke)));
}

int function_rows_add(const struct function_rows *rows, size_t limit, json_t *result)
{
	const struct function_list *all = &rows->table.all;
	TRY(value_set(result, "function_count", value_count(all->sums.count)));
	json_t *functions = value_add_array(result, "functions");
	for (size_t i = 0; i < MIN(all->sums.count, limit); i++)
		TRY(value_append(functions, function_rows_row(rows, &all->sums.items[i])));
	return functions ? 0 : -ENOMEM;
}

void function_rows_print(struct page *page, const json_t *result)
{
	bool timed = value_at(result, "weight.total_ns");
	const struct column columns[] = {
		{"SELF", "self_percent", STYLE_PERCENT, false},
		{timed ? "TIME" : "COUNT", timed ? "self_ns" : "self",
		 timed ? STYLE_DURATION : STYLE_COUNT, false},
		{"TOTAL", "total_percent", STYLE_PERCENT, false},
		{timed ? "TIME" : "COUNT", timed ? "total_ns" : "total",
		 timed ? STYLE_DURATION : STYLE_COUNT, false},
		{"WOKE", "woke_percent", STYLE_PERCENT, true},
		{"CPI", "cpi", STYLE_RATIO, true},
		{"MODULE", "module", STYLE_TEXT, true},
		{"FUNCTION", "qualified_name", STYLE_TEXT, false},
		{0},
	};
	parts_print_weight(page, value_at(result, "weight"));
	table_print(page, columns, value_at(result, "functions"));
}
