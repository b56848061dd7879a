/* Chooses the views that the page offers: one for each weight that has something to show. */
#include "report/formats/html/view.h"
#include "report/views/changes.h"
#include "report/views/parts.h"

static const struct caption {
	const char *title;
	const char *purpose;
} weight_captions[] = {
	[WEIGHT_ON_CPU] = {"On CPU", "Where the threads ran"},
	[WEIGHT_OFF_CPU] = {"Off CPU", "Where the threads waited"},
	[WEIGHT_WALL] = {"Wall", "Running and waiting together"},
	[WEIGHT_WAKERS] = {"Wakers", "Each wait, and below \"--\" what ended it"},
	[WEIGHT_EVENT] = {NULL, "Where this event happened"},
	[WEIGHT_CRITICAL_PATH] = {"Critical path", "What decided when the run ended"},
};

static const struct caption unknown_caption = {"Weight", "The input does not say what it measures"};

static json_t *describe_view(const struct report *report, const struct profile_tree *tree,
			     const struct profile_warnings *warnings)
{
	const char *count_name = report->options->flame.count_name;
	const struct profile_query *query = &tree->query;
	const struct profile_weights *weights = &tree->weights;
	const char *weight = profile_weight_name(query->weight);
	bool is_event = query->weight == WEIGHT_EVENT;
	bool is_time =
		weights->unit != PROFILE_UNIT_SAMPLES && weights->unit != PROFILE_UNIT_EVENTS;
	struct caption caption =
		weights->unknown_meaning ? unknown_caption : weight_captions[query->weight];
	if (weights->label)
		caption = (struct caption){weights->event, "A sample type of the pprof profile"};
	json_t *flags = is_event ? json_pack("[so]", "--event", value_text(query->event))
			: query->path_tid
				? json_pack("[o]", json_sprintf("--%s=%u", weight, query->path_tid))
				: json_pack("[s+]", "--", weight);
	return json_pack("{so so ss so ss? so sb sb sb so sf so}", "id",
			 value_text(is_event ? query->event : weight), "title",
			 value_text(is_event ? query->event : caption.title), "purpose",
			 caption.purpose, "flags", flags, "unitFlag",
			 query->unit ? profile_unit_name(query->unit) : NULL, "unit",
			 value_text(count_name ? count_name : parts_unit_name(weights)), "isTime",
			 is_time, "isSampled", profile_weight_is_sampled(query->weight), "byPeriod",
			 weights->by_period, "divisor", value_count(weights->divisor), "nsPerUnit",
			 weights->ns_per_unit, "warnings", parts_warnings(warnings));
}

static int add_view(struct viewer *viewer, const struct profile_query *query, bool is_asked,
		    json_t *views, struct error *error)
{
	struct report *report = viewer->report;
	CLEANUP(profile_tree_deinit) struct profile_tree tree = {0};
	CLEANUP(profile_warnings_deinit) struct profile_warnings warnings = {0};
	struct profile_query exact = *query;
	exact.keep_fractions = true;
	TRY(is_asked ? report_build_tree(report, &exact, &tree, error)
		     : profile_tree_build(&tree, &report->profile, &exact, error));
	TRY(profile_warn(&warnings, &report->profile, &tree.weights));
	TRY(viewer_add_view_part(viewer, &tree, json_array_size(views)));
	TRY(viewer_add_lines(viewer, &tree, json_array_size(views)));
	TRY(viewer_add_chart(viewer, &tree, json_array_size(views), error));
	return value_append(views, describe_view(report, &tree, &warnings));
}

/* Lists the functions of a ranking whose change is not noise, in its order. */
static int add_verdicts(struct viewer *viewer, const struct profile_diff *diff,
			const struct diff_ranking *ranking, const char *part, json_t *list)
{
	const struct recording *recording = viewer->report->profile.recording;
	vector_for_each(function, &ranking->all) {
		uint32_t label;
		if (!profile_diff_exceeds_noise(diff, &function->change))
			continue;
		TRY(viewer_labels_add(&viewer->labels, function->label,
				      recording_module_name(recording, function->label->module),
				      &label));
		TRY(value_append(list,
				 json_pack("{so ss ss sb}", "label", value_count(label), "part",
					   part, "text", changes_verdict(diff, &function->change),
					   "significant", function->significant)));
	}
	return list ? 0 : -ENOMEM;
}

static json_t *describe_comparison(const struct profile_diff *diff)
{
	const struct diff_change *whole = &diff->nodes.items[0].total;
	return json_pack("{sb sf sf sf sf sf s[oof]}", "compares", true, "noise", diff->noise,
			 "varianceScale", VIEW_VARIANCE_SCALE, "leastShare", DIFF_SHARE_MIN,
			 "leastOdds", DIFF_ODDS_MIN, "leastNoise", DIFF_NOISE_MIN, "totals",
			 value_count(whole->after), value_count(whole->before), whole->variance);
}

static int add_comparison(struct viewer *viewer, const struct profile_query *query, bool is_asked,
			  json_t *views, struct error *error)
{
	struct report *report = viewer->report;
	CLEANUP(profile_diff_deinit) struct profile_diff diff = {0};
	CLEANUP(profile_warnings_deinit) struct profile_warnings warnings = {0};
	int result = is_asked ? report_build_diff(report, &diff, error)
			      : profile_diff_compare(&diff, report->before, &report->profile, query,
						     report->options->shared.comparison.normalize,
						     &warnings, error);
	TRY(result == -EDOM && !is_asked ? -ENODATA : result);
	TRY(viewer_add_diff_part(viewer, &diff, json_array_size(views)));
	json_t *view = describe_view(report, &diff.tree, is_asked ? &report->warnings : &warnings);
	TRY(value_append(views, value_join(view, describe_comparison(&diff))));
	TRY(viewer_add_verdict(viewer, &diff, view));
	json_t *verdicts = value_add_array(view, "verdicts");
	TRY(add_verdicts(viewer, &diff, &diff.by_total, "total", verdicts));
	return add_verdicts(viewer, &diff, &diff.by_self, "self", verdicts);
}

/*
 * Adds the view of one weight, or skips it if it is empty. The weight that the flags ask for is the
 * one that the page opens with and that --unit applies to. If a flag named it, it must not be
 * empty.
 */
static int offer(struct viewer *viewer, struct profile_query query, json_t *views,
		 struct error *error)
{
	const struct profile_options *options = &viewer->report->options->shared;
	bool is_asked =
		query.weight == options->query.weight &&
		(query.weight != WEIGHT_EVENT || !strcmp(query.event, options->query.event));
	size_t index = json_array_size(views);
	int result = (viewer->report->before ? add_comparison : add_view)(
		viewer, is_asked ? &options->query : &query, is_asked, views, error);
	if (result == -ENODATA && !(is_asked && options->weight_given)) {
		*error = (struct error){0};
		return 0;
	}
	TRY(result);
	return is_asked ? value_set(viewer->about, "firstView", value_count(index)) : 0;
}

/*
 * Whether a source needs a view of its own. It does not if it has no samples, or if another view
 * shows it: that of --on-cpu, --off-cpu or --event, or of an earlier source with the same name.
 */
static bool needs_own_view(const struct profile *profile, const struct profile_query *asked,
			   const struct profile_source *source)
{
	if (!source->samples ||
	    (asked->weight == WEIGHT_EVENT && !strcmp(asked->event, source->is.name)))
		return false;
	if (recording_has_own_weight(profile->recording, source->is.id))
		return false;
	for (const struct profile_source *other = profile->sources.items; other < source; other++)
		if (other->samples && !strcmp(other->is.name, source->is.name))
			return false;
	return true;
}

int viewer_add_views(struct viewer *viewer, struct error *error)
{
	const struct profile *profile = &viewer->report->profile;
	const struct profile_query *asked = &viewer->report->options->shared.query;
	json_t *views = value_add_array(viewer->about, "views");
	TRY(views ? value_set(viewer->about, "firstView", value_count(0)) : -ENOMEM);
	/* Under their usual titles, the other weights would seem to be of the whole run. */
	if (profile->path)
		return offer(viewer, *asked, views, error);
	for (enum profile_weight weight = WEIGHT_ON_CPU; weight <= WEIGHT_WAKERS; weight++)
		TRY(offer(viewer, (struct profile_query){.weight = weight}, views, error));
	if (asked->weight == WEIGHT_EVENT)
		TRY(offer(viewer, *asked, views, error));
	vector_for_each(source, &profile->sources)
		if (needs_own_view(profile, asked, source))
			TRY(offer(viewer,
				  (struct profile_query){.weight = WEIGHT_EVENT,
							 .event = source->is.name},
				  views, error));
	return json_array_size(views) ? 0 : profile_explain_no_events(profile, error);
}
