#include "report/write.h"

#include "cli/load.h"
#include "profile/reshape.h"
#include "report/formats/output_format.h"
#include "report/views/view.h"

static unsigned ignored_by(const struct report_options *options)
{
	return options->view ? options->view->ignores : options->format->ignores;
}

static int warn_of_ignored_flags(struct report *report)
{
	const struct report_options *options = report->options;
	const struct profile_query *query = &options->shared.query;
	unsigned ignores = ignored_by(options);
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

/* A view is computed before any of it is printed, unless its list comes from a replay. */
static bool writes_while_replaying(const struct report *report)
{
	return !report->options->format->shows_view || view_chosen(report)->stream.replays;
}

static enum profile_waker_detail waker_detail_of(const struct report_options *options)
{
	/* A copy is filtered by the estimates that any reader of it may make. */
	if (options->format->copies_inputs && !selection_is_everything(&options->shared.filter))
		return WAKERS_BY_THREAD;
	return options->view ? options->view->waker_detail : options->format->waker_detail;
}

int report_write(struct report *report, FILE *out, struct error *error)
{
	const struct report_options *options = report->options;
	report->fitted = *options;
	report->options = &report->fitted;
	struct profile_options *shared = &report->fitted.shared;
	shared->waker_detail = waker_detail_of(options);
	if (ignored_by(options) & IGNORES_WEIGHT)
		shared->keeps_to_path = false;
	report->to_terminal = isatty(fileno(out));
	report->as_text = options->format == &output_format_text;
	TRY(warn_of_ignored_flags(report));
	bool needs_timeline =
		options->format->needs_timeline || (options->view && options->view->needs_timeline);
	if (options->view && options->view->watches_for_stalls && !shared->keeps_to_path)
		stall_signs_watch(&report->stall_signs, &report->profile);
	TRY(profile_load(&report->profile, &report->recording, shared,
			 needs_timeline ? LOAD_TIMELINE : LOAD_SUMS, error));
	profile_fit_weight(shared, &report->recording);
	if (needs_timeline)
		TRY(profile_matcher_init(&report->matcher, &report->profile));
	TRY(profile_warn(&report->warnings, &report->profile, NULL));
	if (shared->comparison.base) {
		TRY(profile_load(&report->base, &report->base_recording, shared, LOAD_BASE, error));
		report->before = &report->base;
	} else if (profile_is_comparison(&report->profile)) {
		report->before = &report->profile;
	}
	TRY(profile_warn_of_patterns(&report->warnings, &report->profile, report->before));
	if (writes_while_replaying(report))
		cli_progress_give_way(shared->progress, out);
	return options->format->write(report, out, error);
}
