#include "report/text/table.h"
#include "report/views/changes.h"
#include "report/views/parts.h"
#include "report/views/view.h"

enum {
	ROWS_USUAL = 12,
	GONE_ROWS_USUAL = 5,
};

/* Without --limit, text lists all that is significant, and enough of the rest to fill a list. */
static int add_ranking(const struct report *report, const struct profile_diff *diff,
		       const struct diff_ranking *ranking, bool only_gone, json_t *list)
{
	size_t usual = only_gone ? GONE_ROWS_USUAL : ROWS_USUAL;
	size_t limit = report_limit(report, report->as_text ? usual : SIZE_MAX);
	vector_for_each(function, &ranking->all) {
		if (json_array_size(list) >= limit &&
		    (report->options->limit || !function->significant))
			break;
		if (!only_gone || !function->change.after)
			TRY(value_append(
				list, changes_describe_function(&report->profile, diff, function)));
	}
	return list ? 0 : -ENOMEM;
}

static int compute_diff(struct report *report, json_t *result, struct error *error)
{
	const struct profile_options *options = &report->options->shared;
	CLEANUP(profile_diff_deinit) struct profile_diff diff = {0};
	TRY(report_build_diff(report, &diff, error));
	const struct profile_weights *weights = &diff.tree.weights;
	TRY(value_set(result, "base", value_text(report->before->recording->inputs.items[0].name)));
	TRY(value_set(result, "weight",
		      json_pack("{ss so ss sb}", "kind", profile_weight_name(weights->weight),
				"event", value_text(weights->event), "unit",
				profile_unit_name(weights->unit), "unknown_meaning",
				weights->unknown_meaning)));
	TRY(value_set(result, "normalized", json_boolean(options->comparison.normalize)));
	TRY(changes_set_outcome(result, &report->profile, &diff));
	TRY(add_ranking(report, &diff, &diff.by_total, false, value_add_array(result, "by_total")));
	TRY(add_ranking(report, &diff, &diff.by_self, false, value_add_array(result, "by_self")));
	return add_ranking(report, &diff, &diff.by_total, true, value_add_array(result, "gone"));
}

/* A table prints only unsigned numbers, so this gives a copy of the row with its changes as text.
 */
static json_t *spell_row(json_t *row)
{
	bool shrank = json_integer_value(value_at(row, "change")) < 0;
	bool timed = value_at(row, "after_ns");
	uint64_t before = value_count_at(row, timed ? "before_ns" : "before");
	uint64_t after = value_count_at(row, timed ? "after_ns" : "after");
	uint64_t size = MAX(before, after) - MIN(before, after);
	return value_join(json_copy(row),
			  json_pack("{ss+ ss}", "signed", shrank ? "-" : "+",
				    (timed && size ? units_duration(size) : units_count(size)).text,
				    "percent", changes_percent(row).text));
}

static void print_ranking(struct page *page, const char *heading, const json_t *result,
			  const char *key)
{
	bool timed = value_at(result, "total.after_ns");
	enum style style = timed ? STYLE_DURATION : STYLE_COUNT;
	const struct column columns[] = {
		{"BEFORE", timed ? "before_ns" : "before", style, false},
		{"AFTER", timed ? "after_ns" : "after", style, false},
		{"CHANGE", "signed", STYLE_TEXT, false},
		{"BY", "percent", STYLE_TEXT, false},
		{"VERDICT", "verdict", STYLE_TEXT, false},
		{"MODULE", "module", STYLE_TEXT, true},
		{"FUNCTION", "qualified_name", STYLE_TEXT, false},
		{0},
	};
	const json_t *list = value_at(result, key);
	AUTO_VALUE json_t *rows = json_array();
	for (size_t i = 0; i < json_array_size(list); i++)
		page->text.failed |= value_append(rows, spell_row(json_array_get(list, i))) < 0;
	table_print_section(page, heading, columns, rows);
}

/* A name is never broken across lines. */
static void print_verdict(struct page *page, const json_t *result)
{
	CLEANUP(buffer_deinit) struct buffer sentence = {0};
	changes_add_verdict(&sentence, result);
	if (value_at(result, "worst"))
		page_printf(page, "%s\n", buffer_text(&sentence));
	else
		page_paragraph(page, "", "%s", buffer_text(&sentence));
	page->text.failed |= sentence.failed;
}

static void print_diff(struct page *page, const json_t *result)
{
	page_line(page, "%s, against %s", value_text_at(result, "recording.subject"),
		  value_text_at(result, "base"));
	page_printf(page, "%s: ", parts_weight_title(value_at(result, "weight")));
	if (json_is_true(value_at(result, "normalized")))
		page_printf(page, "the base is scaled to the same total");
	else
		changes_add_summary(&page->text, value_at(result, "total"));
	page_printf(page, "\n");
	print_verdict(page, result);
	print_ranking(page, "By total, with callees", result, "by_total");
	print_ranking(page, "By self", result, "by_self");
	print_ranking(page, "Gone", result, "gone");
}

const struct view view_diff = {
	.name = "diff",
	.purpose = "what grew and shrank since --diff BASE (the default with it)",
	.compute = compute_diff,
	.print = print_diff,
};
