#include "report/views/next_steps.h"

#include "base/shell.h"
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

static void add_patterns(struct buffer *out, const char *flag, const pattern_list *patterns)
{
	vector_for_each(pattern, patterns) {
		buffer_printf(out, " %s ", flag);
		shell_add_word(out, pattern->text);
	}
}

/* Suggests running `flamerec report` with `flags` on the same inputs, reshaped in the same way. */
static int add_report(const struct report *report, json_t *steps, const char *flags,
		      const char *purpose)
{
	const struct selection *selection = report->profile.selection;
	CLEANUP(buffer_deinit) struct buffer all_flags = {0}, command = {0};
	buffer_add_text(&all_flags, flags);
	add_patterns(&all_flags, "--focus", &selection->focuses);
	add_patterns(&all_flags, "--hide", &selection->hides);
	if (selection->fold_recursion)
		buffer_add_text(&all_flags, " --fold-recursion");
	profile_add_report_command(&command, &report->profile, buffer_text(&all_flags));
	TRY(buffer_status(&all_flags));
	return add_command(steps, value_from_buffer(&command), purpose);
}

/* This view shows no stacks, and refuses the flags that reshape them. */
static int add_counters(const struct report *report, json_t *steps)
{
	CLEANUP(buffer_deinit) struct buffer command = {0};
	profile_add_report_command(&command, &report->profile, "--view counters");
	return add_command(steps, value_from_buffer(&command), "what was counted");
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
