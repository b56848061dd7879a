#include "report/views/next_steps.h"

#include "event/info.h"
#include "profile/causes.h"
#include "profile/command.h"
#include "report/analysis/counter_readings.h"
#include "report/text/value.h"
#include "report/text/width.h"

enum {
	NOTABLE_WAITING_PERCENT = 10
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

static bool waited_notably(const json_t *result)
{
	return json_number_value(value_at(result, "waiting.busy_percent")) >=
	       NOTABLE_WAITING_PERCENT;
}

/* Queueing for a CPU is passed over, so that a loaded machine does not hide the lock. */
static bool waited_on_locks(const json_t *result)
{
	const json_t *first_kind = json_array_get(value_at(result, "waiting.kinds"), 0);
	const json_t *places = value_at(first_kind, "places");
	for (size_t i = 0; waited_notably(result) && i < json_array_size(places); i++) {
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
static const char *wakers_command(const struct report *report)
{
	const char *target = recording_info(&report->recording, INFO_TARGET);
	if (!target || strcmp(target, "process") != 0)
		return "flamerec record --wakers -- COMMAND";
	return has_several_processes(&report->profile) ? "flamerec record --wakers --tree -p PID"
						       : "flamerec record --wakers -p PID";
}

int next_steps_add(const struct report *report, json_t *result)
{
	json_t *steps = value_add_array(result, "next");
	TRY(add_report(report, steps, "-o flame.html", "flame graphs and a timeline"));
	if (value_at(result, "running") && report->options->shared.query.weight == WEIGHT_ON_CPU &&
	    !waited_notably(result))
		TRY(add_report(report, steps, "--view callers", "who calls the hottest functions"));
	if (waited_notably(result) || json_array_size(value_at(result, "starved")))
		TRY(add_report(report, steps, "--view sched", "why the threads waited"));
	if (readings_exist(&report->profile))
		TRY(add_counters(report, steps));
	if (waited_on_locks(result) && !report->recording.has_wakers)
		TRY(add_command(steps, json_string(wakers_command(report)), "who holds the locks"));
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
