#include "report/text/value.h"
#include "report/views/fd_rows.h"
#include "report/views/function_rows.h"
#include "report/views/hot_path.h"
#include "report/views/next_steps.h"
#include "report/views/owner_rows.h"
#include "report/views/parts.h"
#include "report/views/thread_rows.h"
#include "report/views/thread_time.h"
#include "report/views/trust.h"
#include "report/views/view.h"

enum {
	USUAL_FUNCTIONS = 6,
	USUAL_DESCRIPTORS = 6,
};

static bool counts_samples(enum profile_weight weight)
{
	return weight == WEIGHT_ON_CPU || weight == WEIGHT_EVENT;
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
	TRY(thread_time_add(report, result, error));
	TRY(fd_rows_add(report, report_limit(report, USUAL_DESCRIPTORS), result));
	TRY(thread_rows_add_starved(report, result));
	size_t idle = profile_idle_hint(&report->profile);
	TRY(value_set(result, "idle_threads", value_measured(idle, idle)));
	TRY(trust_add(report, &rows, result));
	return next_steps_add(report, &rows.table, result);
}

static void print_waiting(struct page *page, const json_t *result)
{
	thread_time_print_waiting(page, result);
	if (value_at(result, "waiting"))
		fd_rows_print(page, result);
}

static void print_summary(struct page *page, const json_t *result)
{
	page->clip_names = true;
	parts_print_recording(page, result);
	thread_time_print_states(page, result);
	bool waiting_first = json_is_true(value_at(result, "mostly_waiting"));
	if (waiting_first)
		print_waiting(page, result);
	if (value_at(result, "running")) {
		owner_rows_print(page, value_at(result, "running"));
		hot_path_print(page, value_at(result, "running.hot_path"));
	}
	if (!waiting_first)
		print_waiting(page, result);
	thread_rows_print_starved(page, result);
	trust_print(page, result);
	next_steps_print(page, result);
}

const struct view view_summary = {
	.name = "summary",
	.purpose = "one screen: running, waiting, trust and what to run next (default)",
	.prints_warnings = true,
	.watches_for_stalls = true,
	.compute = compute_summary,
	.print = print_summary,
};
