/*
 * Says with which flags and inputs the page was written. The page shows the selection, and puts all
 * of it in the `collapse` command that gives its numbers (assets/command.js). Flags that a choice
 * on the page replaces, or that only some weights take, are kept apart from the others.
 */
#include "base/shell.h"
#include "base/units.h"
#include "profile/command.h"
#include "profile/reshape.h"
#include "report/formats/html/viewer.h"

/* Words that each follow a space, as one string without the first space. */
static json_t *words_text(struct buffer *words)
{
	const char *text = buffer_text(words);
	return words->failed ? NULL : *text ? value_text(text + 1) : json_string("");
}

static json_t *flags_of(const struct selection *selection, const struct naming *naming)
{
	CLEANUP(buffer_deinit) struct buffer flags = {0};
	profile_add_selection_flags(&flags,
				    &(struct profile){.selection = selection, .naming = naming});
	return words_text(&flags);
}

static json_t *inputs_of(const struct report *report)
{
	const struct profile_comparison *comparison = &report->options->shared.comparison;
	CLEANUP(buffer_deinit) struct buffer words = {0};
	if (comparison->base) {
		buffer_add_text(&words, " --diff ");
		shell_add_word(&words, comparison->base);
	}
	if (comparison->normalize)
		buffer_add_text(&words, " --normalize");
	profile_add_inputs(&words, &report->profile);
	return words_text(&words);
}

/* --time counts from the start of each recorder, and the page's times from the earliest. */
static bool has_one_origin(const struct recording *recording)
{
	vector_for_each(span, &recording->spans)
		if (span->origin != recording->origin)
			return false;
	return true;
}

int viewer_add_written(struct viewer *viewer)
{
	static const struct naming usual;
	const struct profile *profile = &viewer->report->profile;
	const struct selection *all = profile->selection;
	struct selection others = *all;
	others.from = others.to = others.tids.count = others.comms.count = 0;
	others.no_idle = false;
	others.min_wait = others.states = 0;
	/* `collapse` shows an interpreter's frames unless it is told otherwise. */
	if (profile_hides_runtime(profile))
		others.runtime_frames = RUNTIME_FRAMES_HIDE;
	const struct {
		const char *key;
		struct selection selection;
	} parts[] = {
		{"time", {.from = all->from, .to = all->to}},
		{"tids", {.tids = all->tids}},
		{"comms", {.comms = all->comms}},
		{"idle", {.no_idle = all->no_idle}},
		{"waits", {.states = all->states, .min_wait = all->min_wait}},
	};
	json_t *written = json_pack(
		"{so so so sf sf sb sb sb sb}", "selection", flags_of(all, profile->naming),
		"others", flags_of(&others, profile->naming), "inputs", inputs_of(viewer->report),
		"from", (double)all->from / NS_PER_S, "to", (double)all->to / NS_PER_S, "isPart",
		!selection_is_everything(all), "isFocused", all->focuses.count > 0, "isFolded",
		all->fold_recursion, "hasOneOrigin", has_one_origin(profile->recording));
	TRY(value_set(viewer->about, "written", written));
	for (size_t i = 0; i < ARRAY_LENGTH(parts); i++)
		TRY(value_set(written, parts[i].key, flags_of(&parts[i].selection, &usual)));
	return 0;
}
