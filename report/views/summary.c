#include "report/views/function_rows.h"
#include "report/views/hot_path.h"
#include "report/views/next_steps.h"
#include "report/views/owner_rows.h"
#include "report/views/parts.h"
#include "report/views/place_rows.h"
#include "report/views/thread_rows.h"
#include "report/views/trust.h"
#include "report/views/view.h"

enum {
	USUAL_FUNCTIONS = 6,
	USUAL_PLACES = 4,
};

static bool counts_samples(enum profile_weight weight)
{
	return weight == WEIGHT_ON_CPU || weight == WEIGHT_EVENT;
}

/* Adds up the time of all threads, by state, as far as it passes the filters. */
static int sum_states(const struct report *report, uint64_t times[TASK_STATE_COUNT],
		      struct error *error)
{
	CLEANUP(profile_weights_deinit) struct profile_weights wall = {0};
	TRY(report_weigh_if_any(report, WEIGHT_WALL, &wall, error));
	vector_for_each(weighed, &wall.entries) {
		const struct profile_entry *entry = &report->profile.entries.items[weighed->entry];
		times[entry->kind == ENTRY_WAITS ? entry->state : TASK_RUNNING] += entry->ns;
	}
	return 0;
}

static int add_waiting(struct report *report, uint64_t waited, uint64_t whole, json_t *result,
		       struct error *error)
{
	const struct profile_options *options = &report->options->shared;
	if (!waited || (options->weight_given && counts_samples(options->query.weight)))
		return value_set(result, "waiting", json_null());
	CLEANUP(profile_weights_deinit) struct profile_weights weights = {0};
	TRY(report_weigh_if_any(report, WEIGHT_OFF_CPU, &weights, error));
	/* If waiting is under 1% of the time, warnings about its stacks would only distract. */
	if (weights.entries.count && waited >= whole / 100)
		TRY(profile_warn(&report->warnings, &report->profile, &weights));
	CLEANUP(site_finder_deinit) struct site_finder finder = {.profile = &report->profile};
	json_t *waiting = json_pack(
		"{so so so so}", "ns", value_count(waited), "percent", value_percent(waited, whole),
		"places", place_rows_by_comm(&finder, &weights, report_limit(report, USUAL_PLACES)),
		"kinds", place_rows_by_kind(&finder, &weights, report_limit(report, 0)));
	TRY(value_set(result, "waiting", waiting));
	uint64_t idle = MIN(place_rows_idle_ns(value_at(waiting, "kinds")), waited);
	return value_set(waiting, "busy_percent", value_percent(waited - idle, whole - idle));
}

static int add_states_and_waiting(struct report *report, json_t *result, struct error *error)
{
	uint64_t times[TASK_STATE_COUNT] = {0}, whole = 0;
	TRY(sum_states(report, times, error));
	for (enum task_state state = 0; state < TASK_STATE_COUNT; state++)
		whole += times[state];
	TRY(value_set(result, "states", whole ? json_array() : json_null()));
	for (unsigned i = 0; i < TASK_STATE_COUNT; i++) {
		enum task_state state =
			(TASK_RUNNING + i) % TASK_STATE_COUNT; /* unknown comes last */
		if (times[state])
			TRY(value_append(value_at(result, "states"),
					 json_pack("{ss so so}", "state", task_state_name(state),
						   "ns", value_count(times[state]), "percent",
						   value_percent(times[state], whole))));
	}
	uint64_t waited = whole - times[TASK_RUNNING] - times[TASK_UNKNOWN];
	if (!whole && recording_waits_are_samples(&report->recording)) {
		/* The waits of `perf record --off-cpu` are known even if the running time is not.
		 */
		CLEANUP(profile_weights_deinit) struct profile_weights waits = {0};
		TRY(report_weigh_if_any(report, WEIGHT_OFF_CPU, &waits, error));
		waited = waits.total;
	}
	return add_waiting(report, waited, whole, result, error);
}

/*
 * Sums the samples by function. If there are none it sums the wall time, which is not listed, so
 * that the section on trust still has stacks to judge.
 */
static int build_functions(struct report *report, struct function_rows *rows, json_t *running,
			   struct error *error)
{
	const struct profile_options *options = &report->options->shared;
	struct profile_query query = options->query;
	if (options->weight_given && query.weight != WEIGHT_WALL)
		return function_rows_build(rows, report, &query, running, error);
	query.weight = WEIGHT_ON_CPU;
	int result = function_rows_build(rows, report, &query, running, error);
	if (result != -ENODATA ||
	    !(report->recording.has_switches || report->recording.has_off_cpu_samples))
		return result;
	function_rows_deinit(rows);
	*rows = (struct function_rows){0};
	*error = (struct error){0};
	return function_rows_build(rows, report, &(struct profile_query){.weight = WEIGHT_WALL},
				   running, error);
}

static int add_functions(const struct report *report, const struct function_rows *rows,
			 json_t *running)
{
	size_t with_self = 0;
	vector_for_each(sum, &rows->table.all.sums)
		with_self += sum->self > 0;
	TRY(function_rows_add(rows, report_limit(report, MIN(with_self, USUAL_FUNCTIONS)),
			      running));
	TRY(value_set(running, "own_functions", owner_rows_list(rows, report_limit(report, 0))));
	return value_set(running, "hot_path", hot_path_rows(&report->profile, &rows->tree));
}

static int compute_summary(struct report *report, json_t *result, struct error *error)
{
	CLEANUP(function_rows_deinit) struct function_rows rows = {0};
	AUTO_VALUE json_t *running = json_object();
	TRY(build_functions(report, &rows, running, error));
	TRY(add_functions(report, &rows, running));
	TRY(value_set(result, "running",
		      counts_samples(rows.tree.query.weight) ? json_incref(running) : json_null()));
	TRY(add_states_and_waiting(report, result, error));
	TRY(thread_rows_add_starved(report, result));
	size_t idle = profile_idle_hint(&report->profile);
	TRY(value_set(result, "idle_threads", value_measured(idle, idle)));
	TRY(trust_add(report, &rows, result));
	return next_steps_add(report, result);
}

static void print_states(struct page *page, const json_t *states)
{
	if (json_array_size(states))
		page_heading(page, "Time of all threads");
	for (size_t i = 0; i < json_array_size(states); i++) {
		const json_t *row = json_array_get(states, i);
		const char *state = value_text_at(row, "state");
		page_printf(page, "  %6s  %8s  %-16s %s\n",
			    page_number(row, "percent", STYLE_PERCENT).text,
			    page_number(row, "ns", STYLE_DURATION).text,
			    strcmp(state, task_state_name(TASK_RUNNABLE)) ? state
									  : "queued for a CPU",
			    page_number(row, "percent", STYLE_BAR).text);
	}
}

static void print_summary(struct page *page, const json_t *result)
{
	page->clip_names = true;
	parts_print_recording(page, result);
	print_states(page, value_at(result, "states"));
	if (value_at(result, "running")) {
		owner_rows_print(page, value_at(result, "running"));
		hot_path_print(page, value_at(result, "running.hot_path"));
	}
	if (value_at(result, "waiting")) {
		page_heading(page, "Waiting: %s over all threads",
			     page_number(result, "waiting.ns", STYLE_DURATION).text);
		place_rows_print_kinds(page, value_at(result, "waiting.kinds"), true);
	}
	thread_rows_print_starved(page, result);
	trust_print(page, result);
	next_steps_print(page, result);
}

const struct view view_summary = {
	.name = "summary",
	.purpose = "one screen: running, waiting, trust and what to run next (default)",
	.prints_warnings = true,
	.compute = compute_summary,
	.print = print_summary,
};
