#include "profile/command.h"

#include <inttypes.h>

#include "base/shell.h"
#include "base/units.h"

static void add_flag(struct buffer *out, const char *flag, const char *value)
{
	buffer_printf(out, " %s ", flag);
	shell_add_word(out, value);
}

static void add_debug_folders(struct buffer *out, const struct naming *naming)
{
	if (naming->symfs)
		add_flag(out, "--symfs", naming->symfs);
	vector_for_each(folder, &naming->debug_dirs)
		add_flag(out, "--debug-dir", *folder);
}

static void add_paths(struct buffer *out, const struct recording *recording)
{
	vector_for_each(input, &recording->inputs) {
		buffer_add_text(out, input->path[0] == '-' && input->path[1] ? " ./" : " ");
		shell_add_word(out, input->path);
	}
}

void profile_add_inputs(struct buffer *out, const struct profile *profile)
{
	add_debug_folders(out, profile->naming);
	add_paths(out, profile->recording);
}

void profile_add_report_command(struct buffer *out, const struct profile *profile,
				const char *flags)
{
	const struct recording *recording = profile->recording;
	buffer_printf(out, "flamerec report %s", flags);
	add_debug_folders(out, profile->naming);
	vector_for_each(folder, &profile->naming->source_dirs)
		add_flag(out, "--source-dir", *folder);
	if (recording->inputs.count != 1 ||
	    strcmp(recording->inputs.items[0].path, "flamerec.frec") != 0)
		add_paths(out, recording);
}

void profile_add_weight_flag(struct buffer *out, const struct profile_query *query)
{
	if (query->weight == WEIGHT_EVENT)
		add_flag(out, "--event", query->event);
	else
		buffer_printf(out, " --%s", profile_weight_name(query->weight));
	if (query->path_tid)
		buffer_printf(out, "=%" PRIu32, query->path_tid);
}

/* Unlike units_duration(), it never rounds. */
static void add_duration(struct buffer *out, uint64_t ns)
{
	static const char *const units[] = {"ns", "us", "ms", "s"};
	size_t unit = 0;
	for (; unit + 1 < ARRAY_LENGTH(units) && ns % 1000 == 0; unit++)
		ns /= 1000;
	buffer_printf(out, "%" PRIu64 "%s", ns, units[unit]);
}

static void add_numbers(struct buffer *out, const char *flag, const uint32_t *numbers, size_t count)
{
	if (count)
		buffer_printf(out, " %s ", flag);
	for (size_t i = 0; i < count; i++)
		buffer_printf(out, "%s%" PRIu32, i ? "," : "", numbers[i]);
}

static void add_patterns(struct buffer *out, const char *flag, const pattern_list *patterns)
{
	vector_for_each(pattern, patterns)
		add_flag(out, flag, pattern->text);
}

static void add_switch(struct buffer *out, const char *flag, bool given)
{
	if (given)
		buffer_printf(out, " %s", flag);
}

void profile_add_window_flags(struct buffer *out, const struct selection *selection)
{
	add_numbers(out, "--cpu", selection->cpus.cpus.items, selection->cpus.cpus.count);
	if (!selection->from && !selection->to)
		return;
	buffer_add_text(out, " --time ");
	add_duration(out, selection->from);
	buffer_add_u8(out, ',');
	if (selection->to)
		add_duration(out, selection->to);
}

void profile_add_selection_flags(struct buffer *out, const struct profile *profile)
{
	const struct selection *selection = profile->selection;
	add_numbers(out, "--only-pid", selection->pids.items, selection->pids.count);
	add_numbers(out, "--only-tid", selection->tids.items, selection->tids.count);
	vector_for_each(comm, &selection->comms)
		add_flag(out, "--comm", *comm);
	profile_add_window_flags(out, selection);
	for (enum task_state state = 0; state < TASK_STATE_COUNT; state++)
		if (selection->states & 1U << state)
			add_flag(out, "--state", task_state_name(state));
	if (selection->min_wait) {
		buffer_add_text(out, " --min-wait ");
		add_duration(out, selection->min_wait);
	}
	add_patterns(out, "--grep", &selection->greps);
	add_patterns(out, "--exclude", &selection->excludes);
	add_switch(out, "--no-idle", selection->no_idle);
	add_patterns(out, "--focus", &selection->focuses);
	add_patterns(out, "--hide", &selection->hides);
	add_switch(out, "--fold-recursion", selection->fold_recursion);
	if (selection->runtime_frames)
		add_flag(out, "--runtime-frames",
			 selection->runtime_frames == RUNTIME_FRAMES_HIDE ? "hide" : "show");
	add_switch(out, "--no-inline", profile->naming->no_inline);
	add_switch(out, "--lines", profile->naming->lines);
	add_switch(out, "--no-demangle", profile->naming->no_demangle);
}
