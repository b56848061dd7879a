/*
 * The `sched` view: time by thread and state, run-queue latency, and waits by cause, place and
 * waker.
 */
#include "report/text/table.h"
#include "report/views/latency_rows.h"
#include "report/views/parts.h"
#include "report/views/place_rows.h"
#include "report/views/thread_rows.h"
#include "report/views/view.h"
#include "report/views/wait_rows.h"
#include "report/views/worst_waits.h"

enum {
	USUAL_ROWS = 10
};

static int add_sums(struct report *report, struct site_finder *finder, json_t *result,
		    struct error *error)
{
	size_t limit = report_limit(report, USUAL_ROWS);
	CLEANUP(profile_weights_deinit) struct profile_weights weights = {0};
	TRY(report_weigh_if_any(report, WEIGHT_OFF_CPU, &weights, error));
	if (weights.entries.count)
		TRY(profile_warn(&report->warnings, &report->profile, &weights));
	TRY(value_set(result, "causes",
		      wait_rows_list(finder, &weights, WAITS_BY_CAUSE, SIZE_MAX)));
	TRY(value_set(result, "places", place_rows_by_comm(finder, &weights, limit)));
	CLEANUP(places_deinit) struct places places = {.wheres.sites = finder};
	TRY(places_build(&places, &weights, PLACES_BY_POOL));
	TRY(value_set(result, "kinds", place_rows_by_kind(&places, limit)));
	bool has_wakers = report->recording.has_wakers;
	TRY(value_set(result, "waker_places",
		      has_wakers ? place_rows_by_waker(finder, &weights, limit) : json_null()));
	return value_set(result, "waits_for",
			 has_wakers ? wait_rows_list(finder, &weights, WAITS_BY_WAKER, limit)
				    : json_null());
}

static int compute_sched(struct report *report, json_t *result, struct error *error)
{
	const struct profile *profile = &report->profile;
	TRY(profile_require(profile, &(struct profile_query){.weight = WEIGHT_OFF_CPU}, error));
	TRY(thread_rows_add(report, result, error));
	TRY(thread_rows_add_starved(report, result));
	AUTO_VECTOR struct wait_index index = {0};
	TRY(wait_index_build(&index, &report->matcher, error));
	TRY(latency_rows_add(&index, result));
	CLEANUP(site_finder_deinit) struct site_finder finder = {.profile = profile};
	TRY(add_sums(report, &finder, result, error));
	return worst_waits_add(report, &index, &finder, result);
}

static void print_sums(struct page *page, const json_t *result)
{
	static const struct column causes[] = {
		{"SHARE", "percent", STYLE_PERCENT, false},
		{"TIME", "ns", STYLE_DURATION, false},
		{"WAITS", "waits", STYLE_COUNT, false},
		{"CAUSE", "cause", STYLE_TEXT, false},
		{0},
	};
	if (json_array_size(value_at(result, "waker_places"))) {
		page_heading(page, "Who waits for whom");
		place_rows_print_wakers(page, value_at(result, "waker_places"));
	}
	if (json_array_size(value_at(result, "kinds"))) {
		page_heading(page, "Where threads wait most");
		place_rows_print_kinds(page, value_at(result, "kinds"), false);
	}
	table_print_section(page, "Waits by cause", causes, value_at(result, "causes"));
}

static void print_sched(struct page *page, const json_t *result)
{
	static const struct column threads[] = {
		{"TID", "tid", STYLE_ID, false},
		{"RUNNING", "running_ns", STYLE_DURATION, false},
		{"RUNNABLE", "runnable_ns", STYLE_DURATION, false},
		{"SCHEDSTAT", "schedstat.queued_ns", STYLE_DURATION, false},
		{"SLEEPING", "sleeping_ns", STYLE_DURATION, false},
		{"UNINTERR", "uninterruptible_ns", STYLE_DURATION, false},
		{"STOPPED", "stopped_ns", STYLE_DURATION, true},
		{"BLOCKED", "blocked_ns", STYLE_DURATION, true},
		{"UNKNOWN", "unknown_ns", STYLE_DURATION, true},
		{"SWITCHES", "switches", STYLE_COUNT, false},
		{"MIGRATIONS", "migrations", STYLE_COUNT, false},
		{"THREAD", "comm", STYLE_TEXT, false},
		{0},
	};
	table_print_section(
		page, "Threads (SCHEDSTAT is the kernel's own total of time in the run queue)",
		threads, value_at(result, "threads"));
	parts_print_omitted(page, result, "threads", "thread_count");
	thread_rows_print_starved(page, result);
	print_sums(page, result);
	latency_rows_print(page, result);
	worst_waits_print(page, result);
}

const struct view view_sched = {
	.name = "sched",
	.purpose = "why threads waited, for whom, and how long they queued for a CPU",
	.needs_timeline = true,
	.ignores = IGNORES_WEIGHT | IGNORES_UNIT,
	.compute = compute_sched,
	.print = print_sched,
};
