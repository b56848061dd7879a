#include "report/report.h"

#include "event/info.h"
#include "report/formats/output_format.h"
#include "report/views/view.h"

enum {
	SCREEN_ROWS = 30
};

static int warn_of_ignored_flags(struct report *report)
{
	const struct report_options *options = report->options;
	const struct profile_query *query = &options->shared.query;
	unsigned ignores = options->view ? options->view->ignores : options->format->ignores;
	const char *flag = options->view ? "--view" : "--format";
	const char *name = options->view ? options->view->name : options->format->name;
	if ((ignores & IGNORES_WEIGHT) && options->shared.weight_given)
		TRY(profile_warnings_add(&report->warnings, "--%s has no effect on %s %s",
					 profile_weight_name(query->weight), flag, name));
	if ((ignores & IGNORES_UNIT) && query->unit != PROFILE_UNIT_DEFAULT)
		TRY(profile_warnings_add(&report->warnings, "--unit has no effect on %s %s", flag,
					 name));
	return 0;
}

int report_write(struct report *report, FILE *out, struct error *error)
{
	report->to_terminal = isatty(fileno(out));
	TRY(warn_of_ignored_flags(report));
	if (!report->options->format->copies_inputs) {
		TRY(profile_load(&report->profile, &report->options->shared, error));
		TRY(profile_warn(&report->warnings, &report->profile, NULL));
	}
	if (report->options->shared.comparison.base) {
		TRY(profile_base_load(&report->base, &report->options->shared, error));
		report->before = &report->base.profile;
	} else if (profile_is_comparison(&report->profile)) {
		report->before = &report->profile;
	}
	return report->options->format->write(report, out, error);
}

int report_build_tree(struct report *report, const struct profile_query *query,
		      struct profile_tree *tree, struct error *error)
{
	TRY(profile_tree_build(tree, &report->profile, query, error));
	return profile_warn(&report->warnings, &report->profile, &tree->weights);
}

int report_build_diff(struct report *report, struct profile_diff *diff, struct error *error)
{
	const struct profile_options *options = &report->options->shared;
	TRY(profile_diff_build(diff, report->before, &report->profile, &options->query,
			       &report->warnings, error));
	profile_diff_fails(diff, options, &report->regression);
	return 0;
}

int report_weigh_if_any(const struct report *report, enum profile_weight weight,
			struct profile_weights *weights, struct error *error)
{
	int result = profile_weigh(&report->profile, &(struct profile_query){.weight = weight},
				   weights, error);
	if (result != -ENODATA)
		return result;
	weights->entries.count = 0;
	*error = (struct error){0};
	return 0;
}

int report_explain_empty(const struct report *report, struct error *error)
{
	struct profile_query query = {.weight = report->profile.has_switches ? WEIGHT_WALL
									     : WEIGHT_ON_CPU};
	return profile_explain_empty(&report->profile, &query, error);
}

size_t report_limit(const struct report *report, size_t usual)
{
	return report->options->limit ? report->options->limit : usual;
}

size_t report_screen_limit(const struct report *report)
{
	bool on_screen = report->to_terminal && report->options->format == &output_format_text;
	return report_limit(report, on_screen ? SCREEN_ROWS : SIZE_MAX);
}

const char *report_subject(const struct report *report)
{
	const char *subject = profile_info(&report->profile, INFO_COMMAND);
	if (!subject)
		subject = profile_info(&report->profile, INFO_PROGRAM);
	return subject ? subject : report->profile.inputs.items[0].name;
}

void report_deinit(struct report *report)
{
	profile_warnings_deinit(&report->warnings);
	profile_deinit(&report->profile);
	profile_base_deinit(&report->base);
}
