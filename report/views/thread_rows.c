#include "report/views/thread_rows.h"

#include "report/analysis/pools.h"
#include "report/analysis/threads.h"
#include "report/views/parts.h"

enum {
	STARVED_SHOWN = 3
};

static json_t *identity(const struct profile *profile, const struct profile_thread *thread)
{
	return parts_thread(profile, (uint32_t)(thread - profile->threads.items));
}

/* If some of the thread's waits are of no known kind, a 0 for one kind is not a measurement. */
static json_t *blocked_time(const struct profile_thread *thread, enum task_state state)
{
	bool known =
		profile_thread_life(thread) && (thread->time[state] || !thread->time[TASK_BLOCKED]);
	return value_measured(known, thread->time[state]);
}

static json_t *state_times(const struct profile *profile, const struct profile_thread *thread)
{
	/* Without switches, the only times are those that samples stand for. */
	bool has_switches = profile->recording->has_switches;
	uint64_t life = profile_thread_life(thread);
	const uint64_t *time = thread->time;
	return json_pack(
		"{so so so so so so so so so}", "life_ns", value_measured(life, life), "running_ns",
		value_measured(has_switches ? life : time[TASK_RUNNING], time[TASK_RUNNING]),
		"waiting_ns", value_measured(life, life - time[TASK_RUNNING] - time[TASK_UNKNOWN]),
		"runnable_ns", value_measured(life && has_switches, time[TASK_RUNNABLE]),
		"sleeping_ns", blocked_time(thread, TASK_SLEEPING), "uninterruptible_ns",
		blocked_time(thread, TASK_UNINTERRUPTIBLE), "stopped_ns",
		blocked_time(thread, TASK_STOPPED), "blocked_ns",
		value_measured(life, time[TASK_BLOCKED]), "unknown_ns",
		value_measured(life, time[TASK_UNKNOWN]));
}

static json_t *schedstat(const struct profile_thread *thread)
{
	if (!thread->schedstat.span)
		return json_null();
	return json_pack("{so so so}", "span_ns", value_count(thread->schedstat.span), "running_ns",
			 value_count(thread->schedstat.running), "queued_ns",
			 value_count(thread->schedstat.queued));
}

static json_t *thread_row(const struct profile *profile, const struct profile_thread *thread,
			  uint64_t all_periods)
{
	bool watched = profile_thread_life(thread) && profile->recording->has_switches;
	bool sampled = false;
	vector_for_each(input, &profile->recording->inputs)
		sampled |= input->on_cpu_source != PROFILE_NONE;
	json_t *samples =
		json_pack("{so so so}", "start_ns",
			  profile->duration ? parts_moment(profile, thread->start) : json_null(),
			  "samples", value_measured(sampled, thread->samples), "samples_percent",
			  value_percent(thread->period, all_periods));
	json_t *switches = json_pack(
		"{so so so so so so}", "switches", value_measured(watched, thread->switches),
		"preemptions", value_measured(watched, thread->preemptions), "migrations",
		value_measured(watched, thread->migrations), "schedstat", schedstat(thread), "idle",
		watched ? json_boolean(thread->idle) : json_null(), "starved",
		watched ? json_boolean(thread_is_starved(thread)) : json_null());
	return value_join(value_join(identity(profile, thread), samples),
			  value_join(state_times(profile, thread), switches));
}

static int warn_of_partial_lives(struct report *report)
{
	const struct selection *filter = report->profile.selection;
	if (!report->recording.has_switches || !(filter->min_wait || filter->cpus.cpus.count))
		return 0;
	return profile_warnings_add(
		&report->warnings,
		"a thread's life and its shares cover only the time that passes %s",
		filter->min_wait ? "--min-wait" : "--cpu");
}

int thread_rows_add(struct report *report, json_t *result, struct error *error)
{
	const struct profile *profile = &report->profile;
	const struct selection *filter = profile->selection;
	AUTO_VECTOR struct thread_list list = {0};
	TRY(thread_list_build(&list, profile));
	if (!list.threads.count)
		return profile_explain_no_events(&report->profile, error);
	if (filter->states || filter->greps.count || filter->excludes.count)
		TRY(profile_warnings_add(
			&report->warnings,
			"--grep, --exclude and --state choose which threads are listed, and each one's figures cover all of its time"));
	TRY(warn_of_partial_lives(report));
	bool unknown_meaning = false;
	vector_for_each(source, &profile->sources)
		unknown_meaning |= source_has_unknown_meaning(&source->is);
	TRY(value_set(result, "unknown_meaning", json_boolean(unknown_meaning)));
	TRY(value_set(result, "thread_count", value_count(list.threads.count)));
	size_t listed = MIN(list.threads.count, report_screen_limit(report));
	return report->as_text ? value_set(result, "unlisted_count",
					   value_count(list.threads.count - listed))
			       : 0;
}

int thread_rows_list(struct report *report, const struct item_sink *sink,
		     struct error *error UNUSED)
{
	AUTO_VECTOR struct thread_list list = {0};
	TRY(thread_list_build(&list, &report->profile));
	uint64_t all_periods = 0;
	vector_for_each(thread, &list.threads)
		all_periods = add_saturating(all_periods, (*thread)->period);
	for (size_t i = 0; i < MIN(list.threads.count, report_screen_limit(report)); i++)
		TRY(sink->take(sink->context,
			       thread_row(&report->profile, list.threads.items[i], all_periods)));
	return 0;
}

struct thread_table {
	struct page *page;
	struct table table;
};

static void measure_row(void *table, json_t *row)
{
	table_measure_row(table, row);
}

static void print_row(void *context, json_t *row)
{
	struct thread_table *threads = context;
	table_print_row(threads->page, &threads->table, row);
}

int thread_rows_print(struct page *page, const char *heading, const struct column *columns,
		      const struct item_list *rows)
{
	struct thread_table threads = {page, {.columns = columns}};
	/* Even the last row may widen a column, or be the only one to need an optional column. */
	TRY(rows->each(rows, measure_row, &threads.table));
	if (heading)
		page_heading(page, "%s", heading);
	table_print_row(page, &threads.table, NULL);
	return rows->each(rows, print_row, &threads);
}

void thread_rows_print_unlisted(struct page *page, const json_t *result)
{
	parts_print_unlisted(page, value_count_at(result, "unlisted_count"));
}

static json_t *starved_row(const struct profile *profile, const struct profile_thread *thread)
{
	uint64_t queued = thread_queued(thread);
	uint64_t life = MAX(profile_thread_life(thread), thread->schedstat.span);
	return value_join(
		identity(profile, thread),
		json_pack("{so so so so}", "queued_ns", value_count(queued), "queued_percent",
			  value_percent(queued, MAX(life, queued)), "hidden_ns",
			  value_measured(thread->schedstat.span,
					 queued - thread->time[TASK_RUNNABLE]),
			  "running_ns",
			  value_measured(profile_thread_life(thread), thread->time[TASK_RUNNING])));
}

int thread_rows_add_starved(struct report *report, json_t *result)
{
	AUTO_VECTOR struct thread_list list = {0};
	TRY(thread_list_build(&list, &report->profile));
	TRY(value_set(result, "thread_count", value_count(list.threads.count)));
	if (!report->recording.has_switches)
		return value_set(result, "starved", json_null());
	TRY(warn_of_partial_lives(report));
	thread_list_keep_starved(&list);
	json_t *rows = value_add_array(result, "starved");
	vector_for_each(thread, &list.threads)
		TRY(value_append(rows, starved_row(&report->profile, *thread)));
	return rows ? 0 : -ENOMEM;
}

void thread_rows_add_starving(struct buffer *out, const json_t *thread)
{
	parts_add_thread_name(out, thread);
	buffer_printf(out, " queued for %s (%s of its life) and ran for %s",
		      page_number(thread, "queued_ns", STYLE_DURATION).text,
		      page_number(thread, "queued_percent", STYLE_PERCENT).text,
		      page_number(thread, "running_ns", STYLE_DURATION).text);
	if (value_count_at(thread, "hidden_ns") > value_count_at(thread, "queued_ns") / 10)
		buffer_printf(out, "; %s shows as sleep",
			      page_number(thread, "hidden_ns", STYLE_DURATION).text);
	buffer_add_text(out, ".");
}

static void print_starved_thread(struct page *page, const json_t *thread)
{
	CLEANUP(buffer_deinit) struct buffer sentence = {0};
	thread_rows_add_starving(&sentence, thread);
	page_paragraph(page, "  ", "%s", buffer_text(&sentence));
	page->text.failed |= sentence.failed;
}

void thread_rows_print_starved(struct page *page, const json_t *result)
{
	const json_t *starved = value_at(result, "starved");
	size_t count = json_array_size(starved);
	if (!count)
		return;
	page_heading(page, "%zu %s starved of CPU%s", count,
		     count == 1 ? "thread was" : "threads were",
		     count == 1 ? "" : "; the worst in each pool");
	/* Each pool is shown by its worst thread. */
	CLEANUP(string_pool_deinit) struct string_pool pools = {0};
	for (size_t i = 0; i < count && pools.strings.count < STARVED_SHOWN; i++) {
		const json_t *thread = json_array_get(starved, i);
		size_t known = pools.strings.count;
		page->text.failed |= !pool_of_comm(&pools, value_text_at(thread, "comm"));
		if (pools.strings.count > known)
			print_starved_thread(page, thread);
	}
}
