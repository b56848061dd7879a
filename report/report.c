#include "report/report.h"

#include "event/info.h"

enum {
	SCREEN_ROWS = 30,
	WALK_BATCH = 1 << 15, /* a quarter of a second of a busy server */
};

int report_build_tree(struct report *report, const struct profile_query *query,
		      struct profile_tree *tree, struct error *error)
{
	TRY(profile_tree_build(tree, &report->profile, query, error));
	return profile_warn(&report->warnings, &report->profile, &tree->weights);
}

int report_build_diff(struct report *report, struct profile_diff *diff, struct error *error)
{
	const struct profile_options *options = &report->options->shared;
	TRY(profile_diff_compare(diff, report->before, &report->profile, &options->query,
				 options->comparison.normalize, &report->warnings, error));
	return profile_diff_check(diff, &options->comparison, &report->regression, error);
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

int report_prepare_walk(struct report *report, struct error *error)
{
	report->walk.matcher = &report->matcher;
	report->walk.query = &report->options->shared.query;
	/* A filter on waits, such as --min-wait, chooses a weight as a flag would. */
	report->walk.every_state = !report->options->shared.weight_given &&
				   report->walk.query->weight == WEIGHT_ON_CPU;
	report->walk.limit = report_limit(report, SIZE_MAX);
	report->walk.batch = WALK_BATCH;
	return timeline_walk_prepare(&report->walk, error);
}

size_t report_limit(const struct report *report, size_t usual)
{
	return report->options->limit ? report->options->limit : usual;
}

size_t report_screen_limit(const struct report *report)
{
	return report_limit(report,
			    report->as_text && report->to_terminal ? SCREEN_ROWS : SIZE_MAX);
}

const char *report_subject(const struct report *report)
{
	const char *subject = recording_info(&report->recording, INFO_COMMAND);
	if (!subject)
		subject = recording_info(&report->recording, INFO_PROGRAM);
	return subject ? subject : report->recording.inputs.items[0].name;
}

void report_deinit(struct report *report)
{
	profile_warnings_deinit(&report->warnings);
	profile_warnings_deinit(&report->embedded);
	timeline_walk_deinit(&report->walk);
	readings_deinit(&report->readings);
	processes_deinit(&report->processes);
	stall_signs_deinit(&report->stall_signs);
	profile_matcher_deinit(&report->matcher);
	profile_deinit(&report->profile);
	recording_deinit(&report->recording);
	profile_deinit(&report->base);
	recording_deinit(&report->base_recording);
}
