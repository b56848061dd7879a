#include "report/views/trust.h"

#include <math.h>

#include "event/info.h"
#include "profile/overhead.h"
#include "report/views/parts.h"

enum {
	MODULES_SHOWN = 3
};

static json_t *fraction_as_percent(bool measured, double fraction)
{
	return value_percent((uint64_t)llround(fraction * 1e9), measured ? 1000000000 : 0);
}

/* Text that other tools wrote does not say what was lost or cut off on its way. */
static bool records_its_faults(const struct profile *profile)
{
	const char *producer = recording_info(profile->recording, INFO_PRODUCER);
	return producer && (!strncmp(producer, "flamerec", strlen("flamerec")) ||
			    !strcmp(producer, "perf.data"));
}

static json_t *quality_of(const struct profile *profile, const struct profile_weights *weights)
{
	struct profile_quality quality;
	if (profile_measure_quality(profile, weights, &quality) < 0)
		return NULL;
	const char *call_graph = recording_info(profile->recording, INFO_CALL_GRAPH);
	bool unwound = records_its_faults(profile) && !(call_graph && !strcmp(call_graph, "none"));
	uint64_t losses = 0;
	for (enum loss_kind kind = 0; kind < LOSS_KIND_COUNT; kind++)
		losses += profile->losses[kind].times;
	/* This is the 95% margin of error for a share of one half, which has the widest margin. */
	double margin = quality.samples ? fmin(1, 0.98 / sqrt(quality.effective_samples)) : 0;
	return json_pack("{so so so so* so so so}", "samples",
			 value_measured(quality.samples, quality.samples), "margin_percent",
			 fraction_as_percent(quality.samples, margin), "truncated_percent",
			 fraction_as_percent(unwound, quality.truncated), "gap_percent",
			 quality.with_gap > 0 ? fraction_as_percent(true, quality.with_gap) : NULL,
			 "no_stack_percent", fraction_as_percent(true, quality.no_stack),
			 "unnamed_percent", fraction_as_percent(true, quality.unnamed), "losses",
			 value_measured(losses || records_its_faults(profile), losses));
}

static json_t *overhead_of(const struct profile *profile, const struct profile_weights *weights)
{
	struct profile_overhead overhead;
	if (overhead_measure(profile, weights, &overhead) < 0)
		return NULL;
	if (!overhead.measured)
		return json_null();
	return json_pack(
		"{so ss? so}", "at_least_percent", fraction_as_percent(true, overhead.share),
		"main_cause", overhead.samples ? overhead_cause_name(overhead.main_cause) : NULL,
		"switches_percent",
		fraction_as_percent(profile->recording->has_switches, overhead.switch_share));
}

static json_t *module_row(const struct function_rows *rows, const struct function_sum *sum)
{
	static const struct event_module none = {.path = ""};
	const struct event_module *module =
		sum->label->module
			? recording_module(rows->table.profile->recording, sum->label->module)
			: &none;

	uint64_t whole = rows->tree.nodes.items[0].total;
	return json_pack("{so so so so so}", "module", value_text(sum->module), "path",
			 value_text(module->path), "build_id",
			 value_text(parts_build_id(module).text), "self_percent",
			 value_percent(sum->self, whole), "total_percent",
			 value_percent(sum->total, whole));
}

int trust_add(const struct report *report, const struct function_rows *rows, json_t *result)
{
	TRY(value_set(result, "quality", quality_of(&report->profile, &rows->tree.weights)));
	TRY(value_set(result, "overhead", overhead_of(&report->profile, &rows->tree.weights)));
	AUTO_VECTOR struct function_list modules = {0};
	TRY(function_table_unnamed(&rows->table, &modules));
	json_t *list = value_add_array(result, "unnamed_modules");
	vector_for_each(sum, &modules.sums)
		TRY(value_append(list, module_row(rows, sum)));
	return list ? 0 : -ENOMEM;
}

static void add_quality(struct buffer *out, const json_t *quality)
{
	const char *stack = value_at(quality, "samples") ? "sampled stack" : "stack";
	if (value_at(quality, "margin_percent"))
		buffer_printf(out, "Shares of samples are good to within %.1f points. ",
			      json_number_value(value_at(quality, "margin_percent")));
	if (json_number_value(value_at(quality, "truncated_percent")) > 0)
		buffer_printf(out, "%s of %ss are truncated. ",
			      page_number(quality, "truncated_percent", STYLE_PERCENT).text, stack);
	else if (value_at(quality, "truncated_percent"))
		buffer_printf(out, "No %s is truncated. ", stack);
	if (json_number_value(value_at(quality, "gap_percent")) > 0)
		buffer_printf(out, "%s lack some callers, at [gap]. ",
			      page_number(quality, "gap_percent", STYLE_PERCENT).text);
	if (value_count_at(quality, "losses"))
		buffer_add_text(out, "Records were lost.");
	else if (value_at(quality, "losses"))
		buffer_add_text(out, "No loss was recorded.");
}

static void add_unnamed_modules(struct buffer *out, const json_t *modules, size_t shown)
{
	for (size_t i = 0; i < MIN(json_array_size(modules), shown); i++) {
		const json_t *module = json_array_get(modules, i);
		buffer_printf(out, "%s%s (%s self, %s total)", i ? ", " : "Names are missing in ",
			      value_at(module, "module") ? value_text_at(module, "module")
							 : "unmapped code",
			      page_number(module, "self_percent", STYLE_PERCENT).text,
			      page_number(module, "total_percent", STYLE_PERCENT).text);
	}
	if (json_array_size(modules) > shown)
		buffer_printf(out, " and %zu more", json_array_size(modules) - shown);
	if (json_array_size(modules))
		buffer_add_text(out, ".");
}

void trust_add_sentences(struct buffer *out, const json_t *result)
{
	const json_t *modules = value_at(result, "unnamed_modules");
	add_quality(out, value_at(result, "quality"));
	if (out->size && json_array_size(modules))
		buffer_add_text(out, " ");
	add_unnamed_modules(out, modules, MODULES_SHOWN);
}

void trust_print(struct page *page, const json_t *result)
{
	CLEANUP(buffer_deinit) struct buffer quality = {0}, unnamed = {0};
	add_quality(&quality, value_at(result, "quality"));
	add_unnamed_modules(&unnamed, value_at(result, "unnamed_modules"), MODULES_SHOWN);
	const json_t *warnings = value_at(result, "warnings");
	if (quality.size || unnamed.size || json_array_size(warnings))
		page_heading(page, "How far to trust this");
	page_paragraph(page, "  ", "%s", buffer_text(&quality));
	page_paragraph(page, "  ", "%s", buffer_text(&unnamed));
	page->text.failed |= quality.failed || unnamed.failed;
	for (size_t i = 0; i < json_array_size(warnings); i++)
		page_paragraph(page, "  Warning: ", "%s",
			       json_string_value(json_array_get(warnings, i)));
}
