#include "recording/selection.h"

#include <fnmatch.h>

#include "recording/recording.h"

static void patterns_deinit(pattern_list *patterns)
{
	vector_for_each(pattern, patterns)
		regfree(&pattern->regex);
	vector_deinit(patterns);
}

void selection_deinit(struct selection *selection)
{
	vector_for_each(comm, &selection->comms)
		free(*comm);
	patterns_deinit(&selection->greps);
	patterns_deinit(&selection->excludes);
	patterns_deinit(&selection->focuses);
	patterns_deinit(&selection->hides);
	vector_deinit(&selection->pids);
	vector_deinit(&selection->tids);
	vector_deinit(&selection->comms);
	cpu_list_deinit(&selection->cpus);
}

/* Matches with "*" as the only wildcard, so that "[pool]-*" finds "[pool]-1". */
static bool matches_stars(const char *pattern, const char *name)
{
	const char *after_star = NULL, *retry = NULL;
	while (*name) {
		if (*pattern == '*') {
			after_star = ++pattern;
			retry = name;
		} else if (*pattern == *name) {
			pattern++;
			name++;
		} else if (after_star) {
			pattern = after_star;
			name = ++retry;
		} else {
			return false;
		}
	}
	return !pattern[strspn(pattern, "*")];
}

static bool matches(const char *pattern, const char *name)
{
	return matches_stars(pattern, name) || fnmatch(pattern, name, 0) == 0;
}

bool selection_has_comm(const struct selection *selection, const char *comm, const char *shown)
{
	/* A long name may also be given as it was before the kernel cut it. */
	vector_for_each(wanted, &selection->comms)
		if (matches(*wanted, shown) || matches(*wanted, comm) ||
		    (strlen(comm) == RECORDING_COMM_MAX &&
		     strncmp(*wanted, comm, RECORDING_COMM_MAX) == 0))
			return true;
	return selection->comms.count == 0;
}

bool selection_is_by_task(const struct selection *selection)
{
	return selection->pids.count || selection->tids.count || selection->comms.count ||
	       selection->greps.count || selection->excludes.count || selection->states ||
	       selection->min_wait || selection->no_idle || selection->focuses.count;
}

bool selection_is_everything(const struct selection *selection)
{
	return !selection_is_by_task(selection) && !selection->cpus.cpus.count &&
	       !selection->from && !selection->to;
}

const char *selection_reshaping_flag(const struct selection *selection)
{
	if (selection->focuses.count)
		return "--focus";
	if (selection->hides.count)
		return "--hide";
	if (selection->runtime_frames == RUNTIME_FRAMES_HIDE)
		return "--runtime-frames hide";
	return selection->fold_recursion ? "--fold-recursion" : NULL;
}

void selection_describe(const struct selection *selection, struct buffer *out)
{
	const struct {
		const char *flag;
		bool given;
	} filters[] = {
		{"--only-pid", selection->pids.count},	      {"--only-tid", selection->tids.count},
		{"--comm", selection->comms.count},	      {"--cpu", selection->cpus.cpus.count},
		{"--time", selection->from || selection->to}, {"--state", selection->states},
		{"--min-wait", selection->min_wait},	      {"--grep", selection->greps.count},
		{"--exclude", selection->excludes.count},     {"--no-idle", selection->no_idle},
		{"--focus", selection->focuses.count},
	};
	for (size_t i = 0; i < ARRAY_LENGTH(filters); i++)
		if (filters[i].given)
			buffer_printf(out, "%s%s", out->size ? " and " : "", filters[i].flag);
}
