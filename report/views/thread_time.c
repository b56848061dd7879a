#include "report/views/thread_time.h"

#include "profile/python.h"
#include "report/text/value.h"
#include "report/views/place_rows.h"

enum {
	USUAL_PLACES = 4,
	GIL_PART = 20,	   /* the GIL is explained from a twentieth of the busy threads' time */
	NOTABLE_PART = 10, /* under a tenth of the busy threads' time explains little */
};

struct state_times {
	uint64_t ns[TASK_STATE_COUNT];
	uint64_t whole;
	struct id_map threads;
};

struct thread_time {
	struct state_times all;
	struct state_times busy; /* of the threads that are not idle */
};

static void thread_time_deinit(struct thread_time *time)
{
	id_map_deinit(&time->all.threads);
	id_map_deinit(&time->busy.threads);
}

static int add_entry(struct state_times *times, const struct profile_entry *entry)
{
	times->ns[entry->kind == ENTRY_WAITS ? entry->state : TASK_RUNNING] += entry->ns;
	times->whole += entry->ns;
	return id_map_set(&times->threads, entry->thread, 0);
}

/* Adds up the time by state, as far as it passes the filters. What --grep found is never idle. */
static int sum_states(const struct report *report, struct thread_time *time, struct error *error)
{
	const struct profile *profile = &report->profile;
	CLEANUP(profile_weights_deinit) struct profile_weights wall = {0};
	TRY(report_weigh_if_any(report, WEIGHT_WALL, &wall, error));
	vector_for_each(weighed, &wall.entries) {
		const struct profile_entry *entry = &profile->entries.items[weighed->entry];
		TRY(add_entry(&time->all, entry));
		if (!profile->threads.items[entry->thread].idle || profile->selection->greps.count)
			TRY(add_entry(&time->busy, entry));
	}
	return 0;
}

static json_t *state_rows(const struct state_times *times)
{
	AUTO_VALUE json_t *rows = times->whole ? json_array() : json_null();
	for (unsigned i = 0; i < TASK_STATE_COUNT; i++) {
		/* This order puts running first, and unknown last. */
		enum task_state state = (TASK_RUNNING + i) % TASK_STATE_COUNT;
		uint64_t ns = times->ns[state];
		if (ns &&
		    value_append(rows, json_pack("{ss so so}", "state", task_state_name(state),
						 "ns", value_count(ns), "percent",
						 value_percent(ns, times->whole))) < 0)
			return NULL;
	}
	return TAKE(rows);
}

static json_t *busy_row(const struct thread_time *time)
{
	size_t idle = time->all.threads.count - time->busy.threads.count;
	if (!idle || !time->busy.whole)
		return json_null();
	return json_pack("{so so so}", "thread_count", value_count(time->busy.threads.count),
			 "idle_count", value_count(idle), "states", state_rows(&time->busy));
}

/*
 * Locks or disks are the bottleneck if they took longer than running did, than queueing for a CPU,
 * and than sleeping and awaiting answers. Where the filters leave no running time, there is nothing
 * to compare them with. Two threads that share the GIL wait only as long as they run, so for the
 * GIL half of that is enough.
 */
static json_t *bottleneck_row(const struct places *places, const struct state_times *busy)
{
	enum wait_cause cause = places->held_up[CAUSE_DISK].ns > places->held_up[CAUSE_LOCK].ns
					? CAUSE_DISK
					: CAUSE_LOCK;
	if (places->held_up[CAUSE_GIL].ns > places->held_up[cause].ns)
		cause = CAUSE_GIL;
	uint64_t ns = places->held_up[cause].ns;
	uint64_t running = busy->ns[TASK_RUNNING] / (cause == CAUSE_GIL ? 2 : 1);
	if (!busy->ns[TASK_RUNNING] || ns < busy->whole / NOTABLE_PART ||
	    ns <= places->kinds[WAIT_OTHER].ns || ns <= MAX(running, busy->ns[TASK_RUNNABLE]))
		return json_null();
	return json_pack("{ss sb so so}", "cause", cause_name(cause), "cause_guessed",
			 places->held_up[cause].guessed_ns > ns / 2, "ns", value_count(ns),
			 "percent", value_percent(ns, busy->whole));
}

static json_t *gil_row(const struct places *places, const struct state_times *busy)
{
	uint64_t ns = places->held_up[CAUSE_GIL].ns;
	if (!ns || ns < busy->whole / GIL_PART)
		return json_null();
	return json_pack("{so so}", "ns", value_count(ns), "percent",
			 value_percent(ns, busy->whole));
}

static int add_waiting(struct report *report, const struct thread_time *time, json_t *result,
		       struct error *error)
{
	uint64_t whole = time->all.whole;
	uint64_t waited = whole - time->all.ns[TASK_RUNNING] - time->all.ns[TASK_UNKNOWN];
	CLEANUP(profile_weights_deinit) struct profile_weights weights = {0};
	/* The waits of `perf record --off-cpu` are known even if the running time is not. */
	if (waited || (!whole && recording_waits_are_samples(&report->recording)))
		TRY(report_weigh_if_any(report, WEIGHT_OFF_CPU, &weights, error));
	if (!whole)
		waited = weights.total;
	if (!waited)
		return 0;
	/* If waiting is under 1% of the time, warnings about its stacks would only distract. */
	if (weights.entries.count && waited >= whole / 100)
		TRY(profile_warn(&report->warnings, &report->profile, &weights));
	CLEANUP(site_finder_deinit) struct site_finder finder = {.profile = &report->profile};
	CLEANUP(places_deinit) struct places places = {.wheres.sites = &finder};
	TRY(places_build(&places, &weights, PLACES_BY_POOL));
	uint64_t idle = MIN(places.kinds[WAIT_IDLE].ns, MIN(waited, whole));
	TRY(value_set(result, "bottleneck", bottleneck_row(&places, &time->busy)));
	return value_set(
		result, "waiting",
		json_pack("{so so so so so sb sb so}", "ns", value_count(waited), "percent",
			  value_percent(waited, whole), "places",
			  place_rows_by_comm(&finder, &weights, report_limit(report, USUAL_PLACES)),
			  "kinds", place_rows_by_kind(&places, report_limit(report, 0)),
			  "busy_percent", value_percent(waited - idle, whole - idle),
			  "has_goroutines", places.has_go_scheduler, "has_event_loop",
			  python_has_event_loop(&report->profile), "gil",
			  gil_row(&places, &time->busy)));
}

int thread_time_add(struct report *report, json_t *result, struct error *error)
{
	CLEANUP(thread_time_deinit) struct thread_time time = {0};
	TRY(sum_states(report, &time, error));
	TRY(value_set(result, "states", state_rows(&time.all)));
	TRY(value_set(result, "busy", busy_row(&time)));
	TRY(value_set(result, "waiting", json_null()));
	TRY(value_set(result, "bottleneck", json_null()));
	const struct profile_options *options = &report->options->shared;
	if (!options->weight_given ||
	    (options->query.weight != WEIGHT_ON_CPU && options->query.weight != WEIGHT_EVENT))
		TRY(add_waiting(report, &time, result, error));
	const uint64_t *busy = time.busy.ns;
	bool hardly_ran = busy[TASK_RUNNING] + busy[TASK_RUNNABLE] + busy[TASK_UNKNOWN] <
			  time.busy.whole / NOTABLE_PART;
	return value_set(result, "mostly_waiting",
			 json_boolean(hardly_ran || value_at(result, "bottleneck")));
}

bool thread_time_waited_notably(const json_t *result)
{
	return json_number_value(value_at(result, "waiting.busy_percent")) >= 100.0 / NOTABLE_PART;
}

void thread_time_add_bottleneck(struct buffer *out, const json_t *result)
{
	const json_t *bottleneck = value_at(result, "bottleneck");
	if (!bottleneck)
		return;
	const char *cause = value_text_at(bottleneck, "cause");
	bool is_gil = !strcmp(cause, cause_name(CAUSE_GIL));
	buffer_printf(out, "waiting for %s%s, which took %s (%s of the busy threads' time).",
		      is_gil ? "" : "a ", is_gil ? "Python's GIL" : cause,
		      page_number(bottleneck, "ns", STYLE_DURATION).text,
		      page_number(bottleneck, "percent", STYLE_PERCENT).text);
}

static void print_bottleneck(struct page *page, const json_t *result)
{
	CLEANUP(buffer_deinit) struct buffer sentence = {0};
	thread_time_add_bottleneck(&sentence, result);
	page_printf(page, "\n");
	page_paragraph(page, "Likely bottleneck: ", "%s", buffer_text(&sentence));
	page->text.failed |= sentence.failed;
}

void thread_time_print_states(struct page *page, const json_t *result)
{
	if (value_at(result, "bottleneck"))
		print_bottleneck(page, result);
	const json_t *busy = value_at(result, "busy");
	const json_t *states = value_at(busy ? busy : result, "states");
	if (busy && value_count_at(busy, "thread_count") == 1)
		page_heading(page, "Time of the busy thread, without %s idle",
			     page_number(busy, "idle_count", STYLE_COUNT).text);
	else if (busy)
		page_heading(page, "Time of the %s busy threads, without %s idle",
			     page_number(busy, "thread_count", STYLE_COUNT).text,
			     page_number(busy, "idle_count", STYLE_COUNT).text);
	else if (json_array_size(states))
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

void thread_time_print_waiting(struct page *page, const json_t *result)
{
	if (!value_at(result, "waiting"))
		return;
	page_heading(page, "Waiting: %s over all threads",
		     page_number(result, "waiting.ns", STYLE_DURATION).text);
	place_rows_print_kinds(page, value_at(result, "waiting.kinds"), true);
	if (value_at(result, "waiting.gil"))
		page_paragraph(
			page, "  ",
			"The GIL lets one thread of a process run Python at a time, so more threads will not help. Move the computing to other processes, or use a free-threaded Python.");
	if (json_is_true(value_at(result, "waiting.has_goroutines")))
		page_paragraph(
			page, "  ",
			"A goroutine's waits for locks, channels and sockets block no thread, and do not show.");
}
