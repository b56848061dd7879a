/*
 * The `sched` view: time by thread and state, run-queue latency, and waits by cause, place and
 * waker.
 */
#include "report/text/table.h"
#include "report/views/fd_rows.h"
#include "report/views/gil_rows.h"
#include "report/views/latency_rows.h"
#include "report/views/parts.h"
#include "report/views/place_rows.h"
#include "report/views/thread_rows.h"
#include "report/views/view.h"
#include "report/views/wait_rows.h"
#include "report/views/worst_waits.h"

enum {
	USUAL_ROWS = 10,
	USUAL_DESCRIPTORS = 20,
	USUAL_WAITS = 6,
	USUAL_ALIKE = 2, /* how many of those may have the same thread name and stack */
};

/* What takes single waits rather than sums. The two share their passes over the recording. */
struct single_waits {
	struct latencies latencies;
	struct longest_waits longest;
};

static void single_waits_deinit(struct single_waits *waits)
{
	latencies_deinit(&waits->latencies);
	longest_waits_deinit(&waits->longest);
}

static int take_wait(void *context, const struct wait *wait)
{
	struct single_waits *waits = context;
	if (wait_passes_filters(waits->longest.matcher, wait))
		TRY(latencies_add(&waits->latencies, wait));
	return longest_waits_add(&waits->longest, wait);
}

static int study_waits(const struct report *report, struct single_waits *waits, struct error *error)
{
	*waits = (struct single_waits){
		.latencies = LATENCIES_EMPTY,
		.longest = {.matcher = &report->matcher,
			    .limit = report_limit(report, USUAL_WAITS),
			    .alike_max = report_limit(report, USUAL_ALIKE)},
	};
	do {
		TRY(waits_replay(&report->profile, take_wait, waits, error));
		TRY(longest_waits_end_pass(&waits->longest));
	} while (latencies_end_pass(&waits->latencies) || longest_waits_need_pass(&waits->longest));
	return 0;
}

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
	TRY(gil_rows_add(report, &places, limit, result, error));
	TRY(fd_rows_add(report, report_limit(report, USUAL_DESCRIPTORS), result));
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
	CLEANUP(single_waits_deinit) struct single_waits waits = {0};
	TRY(study_waits(report, &waits, error));
	TRY(latency_rows_add(&waits.latencies, result));
	CLEANUP(site_finder_deinit) struct site_finder finder = {.profile = profile};
	TRY(add_sums(report, &finder, result, error));
	return worst_waits_add(report, &waits.longest, &finder, result);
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
	gil_rows_print(page, result);
	if (json_array_size(value_at(result, "waker_places"))) {
		page_heading(page, "Who waits for whom");
		place_rows_print_wakers(page, value_at(result, "waker_places"));
	}
	if (json_array_size(value_at(result, "kinds"))) {
		page_heading(page, "Where threads wait most");
		place_rows_print_kinds(page, value_at(result, "kinds"), false);
	}
	fd_rows_print(page, result);
	table_print_section(page, "Waits by cause", causes, value_at(result, "causes"));
}

static int print_threads(struct page *page, const json_t *result UNUSED,
			 const struct item_list *rows)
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
	return thread_rows_print(
		page, "Threads (SCHEDSTAT is the kernel's own total of time in the run queue)",
		threads, rows);
}

static void print_sched(struct page *page, const json_t *result)
{
	thread_rows_print_unlisted(page, result);
	thread_rows_print_starved(page, result);
	print_sums(page, result);
	latency_rows_print(page, result);
	worst_waits_print(page, result);
}

const struct view view_sched = {
	.name = "sched",
	.purpose = "why threads waited, for whom, and how long they queued for a CPU",
	.needs_timeline = true,
	.waker_detail = WAKERS_OF_SLEEPS,
	.ignores = IGNORES_WEIGHT | IGNORES_UNIT,
	.compute = compute_sched,
	.print = print_sched,
	.stream = {"threads", thread_rows_list, print_threads, .is_first = true},
};
