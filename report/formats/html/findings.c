/*
 * The page's opening lines. They are the findings of the summary, or a comparison's verdict on each
 * weight, in the view's own numbers and sentences. Each has a link: the fields of the page's state
 * (assets/address.js) that show it, and perhaps the name of a function to `highlight`.
 */
#include "profile/causes.h"
#include "report/formats/html/viewer.h"
#include "report/views/changes.h"
#include "report/views/hot_path.h"
#include "report/views/parts.h"
#include "report/views/place_rows.h"
#include "report/views/thread_rows.h"
#include "report/views/thread_time.h"
#include "report/views/trust.h"
#include "report/views/view.h"

enum {
	FUNCTIONS_NAMED = 3,
	PATH_THREADS_NAMED = 4,
	PATH_MINOR_PART = 20, /* a thread with under a twentieth of the path is not named */
};

struct finder {
	struct viewer *viewer;
	json_t *result; /* of the view */
	struct buffer text;
};

static void finder_deinit(struct finder *finder)
{
	json_decref(finder->result);
	buffer_deinit(&finder->text);
}

/* Adds the sentence in `text`, unless that is empty, and clears it. It takes `link`. */
static int add_finding(struct finder *finder, const char *heading, json_t *link)
{
	AUTO_VALUE json_t *finding = json_pack("{ss+ so so}", "heading", heading, ": ", "text",
					       value_from_buffer(&finder->text), "link", link);
	buffer_clear(&finder->text);
	if (finding && !value_at(finding, "text"))
		return 0;
	return value_append(value_at(finder->viewer->about, "findings"), TAKE(finding));
}

/* How the page's address names a function's row. */
static json_t *function_id(const json_t *row)
{
	return json_sprintf("%s;%s", value_text_at(row, "qualified_name"),
			    json_string_value(value_at(row, "module")) ?: "");
}

static int add_running(struct finder *finder)
{
	const json_t *weight = value_at(finder->result, "running.weight");
	const json_t *owners = value_at(finder->result, "running.own_functions");
	const json_t *path = value_at(finder->result, "running.hot_path");
	if (!json_array_size(owners))
		return 0;
	bool is_event = !strcmp(value_text_at(weight, "kind"), profile_weight_name(WEIGHT_EVENT));
	const char *view = value_text_at(weight, is_event ? "event" : "kind");
	parts_add_weight_total(&finder->text, weight);
	for (size_t i = 0; i < MIN(json_array_size(owners), FUNCTIONS_NAMED); i++) {
		const json_t *row = json_array_get(owners, i);
		buffer_printf(&finder->text, "%s%s (%s)", i ? ", " : ", led by ",
			      value_text_at(row, "unique_name"),
			      page_number(row, "own_percent", STYLE_PERCENT).text);
	}
	TRY(add_finding(finder, parts_weight_title(weight),
			json_pack("{ss ss so}", "view", view, "pane", "functions", "function",
				  function_id(json_array_get(owners, 0)))));
	hot_path_add_text(&finder->text, path);
	const json_t *end = json_array_get(path, json_array_size(path) - 1);
	return add_finding(finder, "Hot path",
			   json_pack("{ss ss}", "view", view, "highlight",
				     value_text_at(end, "qualified_name")));
}

static int add_waiting(struct finder *finder)
{
	const json_t *place = place_rows_heaviest(value_at(finder->result, "waiting.kinds"));
	/* That a parent waits for its child explains nothing: the child's own time does. */
	if (!place || !thread_time_waited_notably(finder->result) ||
	    !strcmp(value_text_at(place, "cause"), cause_name(CAUSE_CHILD)))
		return 0;
	buffer_printf(&finder->text, "%s over all threads. ",
		      page_number(finder->result, "waiting.ns", STYLE_DURATION).text);
	place_rows_add_sentence(&finder->text, place);
	return add_finding(finder, "Waiting",
			   json_pack("{ss s[s]}", "view", profile_weight_name(WEIGHT_OFF_CPU),
				     "zoom", value_text_at(place, "comm")));
}

static int add_starved(struct finder *finder)
{
	const struct viewer *viewer = finder->viewer;
	const json_t *starved = value_at(finder->result, "starved");
	const json_t *worst = json_array_get(starved, 0);
	const json_t *lanes = value_at(viewer->about, "threads");
	for (size_t lane = 0; worst && lane < json_array_size(lanes); lane++) {
		if (value_count_at(json_array_get(lanes, lane), "tid") !=
		    value_count_at(worst, "tid"))
			continue;
		if (json_array_size(starved) > 1)
			buffer_printf(&finder->text, "%zu threads. ", json_array_size(starved));
		thread_rows_add_starving(&finder->text, worst);
		return add_finding(finder, "Starved of CPU",
				   json_pack("{ss s[o]}", "view", profile_weight_name(WEIGHT_WALL),
					     "threads", value_count(lane)));
	}
	return 0;
}

/* The smallest range of the page that holds a span of time, in seconds. */
static json_t *range_around(const json_t *time, uint64_t from, uint64_t duration)
{
	uint64_t start = value_count_at(time, "start"), step = value_count_at(time, "step");
	uint64_t first = (from - MIN(from, start)) / step;
	uint64_t end = (from + duration - MIN(from + duration, start)) / step + 1;
	return json_pack("[ff]", (double)(start + first * step) / NS_PER_S,
			 (double)(start + end * step) / NS_PER_S);
}

static int add_stalls(struct finder *finder)
{
	const json_t *about = finder->viewer->about;
	const json_t *stall = json_array_get(value_at(about, "stalls"), 0);
	if (!stall)
		return 0;
	uint64_t lane = value_count_at(stall, "lane");
	if (value_count_at(about, "stallCount") > 1)
		buffer_printf(&finder->text, "%s times. The longest was ",
			      page_number(about, "stallCount", STYLE_COUNT).text);
	parts_add_thread_name(&finder->text, json_array_get(value_at(about, "threads"), lane));
	buffer_printf(&finder->text, " for %s from %s s",
		      page_number(stall, "duration", STYLE_DURATION).text,
		      page_number(stall, "start", STYLE_TIME).text);
	if (value_at(stall, "usual"))
		buffer_printf(&finder->text, " (usually %s)",
			      page_number(stall, "usual", STYLE_DURATION).text);
	if (value_at(stall, "where"))
		buffer_printf(&finder->text, ", in %s", value_text_at(stall, "where"));
	return add_finding(
		finder, "Stalled",
		json_pack("{ss ss s[o] so}", "view", profile_weight_name(WEIGHT_WALL), "pane",
			  "chart", "threads", value_count(lane), "range",
			  range_around(value_at(about, "time"), value_count_at(stall, "start"),
				       value_count_at(stall, "duration"))));
}

struct path_share {
	uint64_t ns;
	uint32_t lane;
};

static int compare_shares(const void *first, const void *second)
{
	const struct path_share *a = first, *b = second;
	return a->ns != b->ns ? COMPARE(b->ns, a->ns) : COMPARE(a->lane, b->lane);
}

/* A process goes by its command line, if that was recorded. */
static void add_lane_name(struct buffer *text, const json_t *about, uint32_t lane)
{
	const json_t *thread = json_array_get(value_at(about, "threads"), lane);
	const json_t *process =
		json_array_get(value_at(about, "processes"), value_count_at(thread, "process"));
	if (value_at(process, "line") &&
	    value_count_at(process, "pid") == value_count_at(thread, "tid"))
		buffer_add_text(text, value_text_at(process, "command"));
	else
		parts_add_thread_name(text, thread);
}

/* Names the threads that have the most of the critical path, and links to their flame chart. */
static int add_path(struct finder *finder)
{
	const struct viewer *viewer = finder->viewer;
	const json_t *path = value_at(viewer->about, "path");
	if (!path)
		return 0;
	uint64_t whole = value_count_at(path, "duration");
	AUTO_VECTOR VECTOR(struct path_share) shares = {0};
	for (uint32_t lane = 0; lane < viewer->path_time_of_lane.count; lane++)
		if (viewer->path_time_of_lane.items[lane] > whole / PATH_MINOR_PART)
			TRY(vector_append(
				&shares,
				(struct path_share){viewer->path_time_of_lane.items[lane], lane}));
	vector_sort(&shares, compare_shares);
	const char *doubt = json_string_value(json_array_get(value_at(path, "doubts"), 0));
	/* A window may cut the line before the reason, so the doubt comes early too. */
	buffer_printf(&finder->text, "%s from start to end%s", units_duration(whole).text,
		      doubt ? " (in doubt)" : "");
	AUTO_VALUE json_t *lanes = shares.count ? json_array() : json_null();
	for (size_t i = 0; i < MIN(shares.count, PATH_THREADS_NAMED); i++) {
		buffer_add_text(&finder->text, i ? ", " : ", led by ");
		add_lane_name(&finder->text, viewer->about, shares.items[i].lane);
		buffer_printf(&finder->text, " (%s)", units_duration(shares.items[i].ns).text);
		TRY(value_append(lanes, value_count(shares.items[i].lane)));
	}
	if (doubt)
		buffer_printf(&finder->text, ". The doubt: %s.", doubt);
	return add_finding(finder, "Critical path",
			   json_pack("{ss so}", "pane", "chart", "threads", TAKE(lanes)));
}

static int add_summary(struct finder *finder)
{
	bool waiting_first = json_is_true(value_at(finder->result, "mostly_waiting"));
	thread_time_add_bottleneck(&finder->text, finder->result);
	TRY(add_finding(finder, "Likely bottleneck",
			json_pack("{ss}", "view", profile_weight_name(WEIGHT_OFF_CPU))));
	TRY(waiting_first ? add_waiting(finder) : add_running(finder));
	TRY(waiting_first ? add_running(finder) : add_waiting(finder));
	TRY(add_starved(finder));
	TRY(add_stalls(finder));
	TRY(add_path(finder));
	trust_add_sentences(&finder->text, finder->result);
	return value_set(finder->viewer->about, "trust", value_from_buffer(&finder->text));
}

int viewer_add_verdict(struct viewer *viewer, const struct profile_diff *diff, const json_t *view)
{
	CLEANUP(finder_deinit) struct finder finder = {viewer, .result = json_object()};
	TRY(changes_set_outcome(finder.result, &viewer->report->profile, diff));
	const json_t *worst = value_at(finder.result, "worst");
	changes_add_verdict(&finder.text, finder.result);
	return add_finding(&finder, value_text_at(view, "title"),
			   json_pack("{ss ss so}", "view", value_text_at(view, "id"), "pane",
				     "functions", "function",
				     worst ? function_id(worst) : json_string("")));
}

int viewer_add_findings(struct viewer *viewer, struct error *error)
{
	struct report *report = viewer->report;
	CLEANUP(finder_deinit) struct finder finder = {.viewer = viewer};
	if (report->before)
		return 0;
	/* Each of the page's views has its own warnings already. */
	struct profile_warnings kept = report->warnings;
	report->warnings = (struct profile_warnings){0};
	int result = view_compute(&view_summary, report, &finder.result, error);
	profile_warnings_deinit(&report->warnings);
	report->warnings = kept;
	/* A page may have only a weight that the summary does not tell of. */
	if (result == -ENODATA) {
		*error = (struct error){0};
		return 0;
	}
	TRY(result);
	return add_summary(&finder);
}
