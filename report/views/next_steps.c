#include "report/views/next_steps.h"

#include "event/info.h"
#include "profile/causes.h"
#include "profile/command.h"
#include "report/analysis/counter_readings.h"
#include "report/text/value.h"
#include "report/text/width.h"
#include "report/views/annotate/annotate.h"
#include "report/views/place_rows.h"
#include "report/views/thread_time.h"

enum {
	NOTABLE_DESCRIPTORS_PART = 5,
	STEPS_USUAL_MAX = 4, /* a list this long has no room for the least telling step */
	MANY_PROCESSES = 3,  /* a shell and its one command need no tree */
};

static int add_command(json_t *steps, json_t *command, const char *purpose)
{
	return value_append(steps, json_pack("{so ss}", "command", command, "purpose", purpose));
}

static int add_report_with(const struct report *report, json_t *steps, struct buffer *flags,
			   const char *purpose)
{
	CLEANUP(buffer_deinit) struct buffer command = {0};
	profile_add_report_command(&command, &report->profile, buffer_text(flags));
	TRY(buffer_status(flags));
	return add_command(steps, value_from_buffer(&command), purpose);
}

/* Suggests running `flamerec report` with `output` on the same part of the same inputs. */
static int add_report(const struct report *report, json_t *steps, const char *output,
		      const char *purpose)
{
	const struct profile_options *options = &report->options->shared;
	CLEANUP(buffer_deinit) struct buffer flags = {0};
	buffer_add_text(&flags, output);
	if (options->weight_given)
		profile_add_weight_flag(&flags, &options->query);
	profile_add_selection_flags(&flags, &report->profile);
	return add_report_with(report, steps, &flags, purpose);
}

/* For a view that takes no weight. */
static int add_view(const struct report *report, json_t *steps, const char *output,
		    const char *purpose)
{
	CLEANUP(buffer_deinit) struct buffer flags = {0};
	buffer_add_text(&flags, output);
	profile_add_selection_flags(&flags, &report->profile);
	return add_report_with(report, steps, &flags, purpose);
}

/* Only --time changes the path. The other filters would just hide parts of it. */
static int add_path(const struct report *report, json_t *steps)
{
	const struct selection *selection = report->profile.selection;
	CLEANUP(buffer_deinit) struct buffer flags = {0};
	buffer_add_text(&flags, "--view path");
	profile_add_window_flags(&flags,
				 &(struct selection){.from = selection->from, .to = selection->to});
	return add_report_with(report, steps, &flags, "why the run took this long");
}

static int add_stalls(const struct report *report, json_t *steps)
{
	uint32_t thread;
	TRY(stall_signs_judge(&report->stall_signs, &report->profile, &thread));
	if (thread == PROFILE_NONE)
		return 0;
	CLEANUP(buffer_deinit) struct buffer purpose = {0};
	buffer_printf(&purpose, "%s seems to have stalled: when, and in what",
		      report->profile.threads.items[thread].comm);
	TRY(add_view(report, steps, "--view stalls", buffer_text(&purpose)));
	return buffer_status(&purpose);
}

/* Counts the threads and the processes that the report covers, up to a few. */
struct census {
	size_t threads;
	size_t processes;
};

static struct census take_census(const struct profile *profile)
{
	struct census census = {0};
	uint32_t seen[MANY_PROCESSES];
	for (size_t i = 0; i < profile->threads.count && census.processes < MANY_PROCESSES; i++) {
		const struct profile_thread *thread = &profile->threads.items[i];
		if (!profile_shows_thread(profile, thread) || !thread->pid)
			continue;
		size_t place = 0;
		uint32_t process = profile->recording->threads.items[i].process;
		while (place < census.processes && seen[place] != process)
			place++;
		seen[place] = process;
		census.processes += place == census.processes;
		census.threads += !thread->unwatched;
	}
	return census;
}

static int add_views_of_the_run(const struct report *report, json_t *steps)
{
	struct census census = take_census(&report->profile);
	/* With --critical-path the reader knows of it already. */
	if (census.threads > 1 && report->recording.has_switches && !report->profile.path)
		TRY(add_path(report, steps));
	if (census.processes == MANY_PROCESSES && json_array_size(steps) < STEPS_USUAL_MAX &&
	    !selection_reshaping_flag(report->profile.selection))
		TRY(add_view(report, steps, "--view processes", "what ran, and for how long"));
	return 0;
}

/* It suggests nothing if --cpu or --time leaves no reading. */
static int add_counters(const struct report *report, json_t *steps)
{
	const struct selection *selection = report->profile.selection;
	if (!report->profile.reading_count &&
	    (selection->cpus.cpus.count || selection->from || selection->to))
		return 0;
	CLEANUP(buffer_deinit) struct buffer flags = {0};
	buffer_add_text(&flags, "--view counters");
	profile_add_window_flags(&flags, selection);
	return add_report_with(report, steps, &flags, "what was counted");
}

/* Queueing for a CPU is passed over, so that a loaded machine does not hide the lock. */
static bool waited_on_locks(const json_t *result)
{
	const json_t *first_kind = json_array_get(value_at(result, "waiting.kinds"), 0);
	const json_t *places = value_at(first_kind, "places");
	for (size_t i = 0; thread_time_waited_notably(result) && i < json_array_size(places); i++) {
		const char *cause = value_text_at(json_array_get(places, i), "cause");
		if (strcmp(cause, cause_name(CAUSE_CPU)) != 0)
			return !strcmp(cause, cause_name(CAUSE_LOCK));
	}
	return false;
}

static bool has_several_processes(const struct profile *profile)
{
	vector_for_each(thread, &profile->threads)
		if (thread->pid != profile->threads.items[0].pid)
			return true;
	return false;
}

/* A running service is recorded again by attaching to it, with the workers that it has forked. */
static int add_record(const struct report *report, json_t *steps, const char *flag,
		      const char *purpose)
{
	const char *target = recording_info(&report->recording, INFO_TARGET);
	const char *words = !target || strcmp(target, "process") != 0 ? "-- COMMAND"
			    : has_several_processes(&report->profile) ? "--tree -p PID"
								      : "-p PID";
	return add_command(steps, json_sprintf("flamerec record %s %s", flag, words), purpose);
}

static bool is_on_descriptor(const char *cause)
{
	static const enum wait_cause causes[] = {CAUSE_DISK, CAUSE_PIPE, CAUSE_NETWORK, CAUSE_IO};
	for (size_t i = 0; i < ARRAY_LENGTH(causes); i++)
		if (!strcmp(cause, cause_name(causes[i])))
			return true;
	return false;
}

/* Whether --fds would name a good part of the busy threads' waiting. */
static bool lacks_fds(const struct report *report, const json_t *result)
{
	const json_t *kinds = value_at(result, "waiting.kinds");
	uint64_t busy = 0, on_descriptors = 0;
	for (size_t i = 0; i < json_array_size(kinds); i++) {
		const json_t *kind = json_array_get(kinds, i), *places = value_at(kind, "places");
		if (!strcmp(value_text_at(kind, "kind"), place_rows_kind_name(WAIT_IDLE)))
			continue;
		busy += value_count_at(kind, "ns");
		for (size_t j = 0; j < json_array_size(places); j++)
			if (is_on_descriptor(value_text_at(json_array_get(places, j), "cause")))
				on_descriptors += value_count_at(json_array_get(places, j), "ns");
	}
	return !value_at(result, "waited_on") && report->recording.has_switches &&
	       thread_time_waited_notably(result) &&
	       on_descriptors > busy / NOTABLE_DESCRIPTORS_PART;
}

/* The view must take the weight by which the summary has listed `functions`. */
static int add_annotate(const struct report *report, const struct function_table *functions,
			json_t *steps)
{
	/* A page has the summary too, and must open no source file unless it is asked to. */
	if (!report->options->view ||
	    functions->tree->query.weight != report->options->shared.query.weight ||
	    report->profile.naming->lines)
		return 0;
	/* That flag is the way to have no debug info read. */
	if (report->profile.naming->no_inline)
		return 0;
	int has_source = annotate_has_source(functions);
	return has_source > 0 ? add_report(report, steps, "--view annotate",
					   "which lines of the hottest function")
			      : has_source;
}

int next_steps_add(const struct report *report, const struct function_table *functions,
		   json_t *result)
{
	json_t *steps = value_add_array(result, "next");
	bool has_gil = value_at(result, "waiting.gil");
	TRY(add_report(report, steps, "-o flame.html", "flame graphs and a timeline"));
	if (value_at(result, "running") && report->options->shared.query.weight == WEIGHT_ON_CPU &&
	    !thread_time_waited_notably(result))
		TRY(add_report(report, steps, "--view callers", "who calls the hottest functions"));
	if (value_at(result, "running"))
		TRY(add_annotate(report, functions, steps));
	if (thread_time_waited_notably(result) || has_gil ||
	    json_array_size(value_at(result, "starved")))
		TRY(add_report(report, steps, "--view sched",
			       has_gil && report->recording.has_wakers ? "who held the GIL"
								       : "why the threads waited"));
	if (readings_exist(&report->profile))
		TRY(add_counters(report, steps));
	bool has_locks = waited_on_locks(result);
	if ((has_locks || has_gil) && !report->recording.has_wakers)
		TRY(add_record(report, steps, "--wakers",
			       has_locks ? "who holds the locks" : "who holds the GIL"));
	if (lacks_fds(report, result))
		TRY(add_record(report, steps, "--fds", "which files, pipes and sockets"));
	TRY(add_stalls(report, steps));
	TRY(add_views_of_the_run(report, steps));
	return steps ? 0 : -ENOMEM;
}

void next_steps_print(struct page *page, const json_t *result)
{
	const json_t *steps = value_at(result, "next");
	size_t widest = 0;
	for (size_t i = 0; i < json_array_size(steps); i++) {
		size_t width = width_of(value_text_at(json_array_get(steps, i), "command"));
		widest = MAX(widest, width);
	}
	if (widest)
		page_heading(page, "Next");
	/* A line can be pasted: it is never shortened, and its purpose is a shell comment. */
	for (size_t i = 0; i < json_array_size(steps); i++) {
		const json_t *step = json_array_get(steps, i);
		const char *command = value_text_at(step, "command");
		page_printf(page, "  %s%*s  # %s\n", command, (int)(widest - width_of(command)), "",
			    value_text_at(step, "purpose"));
	}
}
