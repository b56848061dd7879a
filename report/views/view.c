#include "report/views/view.h"

#include "report/views/parts.h"

/* Raise this only when a key is removed or changes its meaning. */
enum {
	SCHEMA_VERSION = 1
};

const struct view *const views[] = {
	&view_summary, &view_top,  &view_callers, &view_annotate,  &view_threads,
	&view_sched,   &view_path, &view_stalls,  &view_processes, &view_counters,
	&view_events,  &view_diff, NULL,
};

const struct view *view_chosen(const struct report *report)
{
	const struct view *asked = report->options->view;
	return report->before && asked == &view_summary ? &view_diff : asked;
}

static int add_recording(const struct report *report, json_t *result)
{
	const struct profile *profile = &report->profile;
	json_t *recording =
		json_pack("{so so so s{}}", "subject", value_text(report_subject(report)),
			  "duration_ns", value_measured(profile->duration, profile->duration),
			  "inputs", json_array(), "info");
	TRY(value_set(result, "recording", recording));
	vector_for_each(input, &profile->recording->inputs)
		TRY(value_append(json_object_get(recording, "inputs"), value_text(input->name)));
	vector_for_each(info, &profile->recording->info) {
		/* The key comes from the file too, so it must be made safe to print. */
		AUTO_VALUE json_t *key = value_text(*info->key ? info->key : "_");
		TRY(value_set(json_object_get(recording, "info"), json_string_value(key),
			      value_text(info->value)));
	}
	return 0;
}

int view_compute(const struct view *view, struct report *report, json_t **result,
		 struct error *error)
{
	*result = json_pack("{si ss}", "schema", SCHEMA_VERSION, "view", view->name);
	TRY(add_recording(report, *result));
	/* This keeps the key's place near the top. The view may still add warnings. */
	TRY(value_set(*result, "warnings", json_null()));
	if (report->options->shared.weight_given)
		TRY(profile_require(&report->profile, &report->options->shared.query, error));
	TRY(view->compute(report, *result, error));
	return value_set(*result, "warnings", parts_warnings(&report->warnings));
}
