#include "profile/matcher.h"

#include "profile/reshape.h"

enum {
	MATCHES_GREP = 1 << 0,
	MATCHES_EXCLUDE = 1 << 1,
};

static bool any_matches(const pattern_list *patterns, const char *name)
{
	vector_for_each(pattern, patterns)
		if (regexec(&pattern->regex, name, 0, NULL, 0) == 0)
			return true;
	return false;
}

static uint8_t match_name(const struct selection *filter, const char *name)
{
	return (any_matches(&filter->greps, name) ? MATCHES_GREP : 0) |
	       (any_matches(&filter->excludes, name) ? MATCHES_EXCLUDE : 0);
}

int profile_matcher_init(struct profile_matcher *matcher, const struct profile *profile)
{
	const struct selection *filter = profile->selection;
	*matcher = (struct profile_matcher){.profile = profile};
	if (!filter->greps.count && !filter->excludes.count)
		return 0;
	AUTO_FREE uint8_t *by_label = calloc(profile->labels.count + 1, 1);
	if (!by_label)
		return -ENOMEM;
	for (size_t i = 0; i < profile->labels.count; i++) {
		const struct profile_label *label = &profile->labels.items[i];
		by_label[i] = match_name(filter, label->name);
		if (label->function != label->name)
			by_label[i] |= match_name(filter, label->function);
		if (label_goes_by_raw(label))
			by_label[i] |= match_name(filter, label->raw);
	}
	TRY(vector_resize(&matcher->stack_matches, profile->stack_count + 1));
	uint8_t *by_stack = matcher->stack_matches.items;
	for (uint32_t id = 1; id < matcher->stack_matches.count; id++) {
		const struct table_stack *stack = profile_stack(profile, id);
		struct profile_frame_names names = profile->frame_names.items[stack->frame];
		by_stack[id] = by_stack[stack->parent];
		for (uint32_t level = 0; level < names.count; level++)
			by_stack[id] |= by_label[profile->frame_labels.items[names.first + level]];
	}
	by_stack[0] = match_name(filter, PROFILE_NO_STACK);
	return 0;
}

void profile_matcher_deinit(struct profile_matcher *matcher)
{
	vector_deinit(&matcher->stack_matches);
}

bool profile_matcher_keeps(const struct profile_matcher *matcher, uint32_t thread,
			   enum task_state state, uint32_t stack, uint32_t waker_stack)
{
	const struct profile *profile = matcher->profile;
	const struct selection *filter = profile->selection;
	if (stack && stack == profile->recording->filtered_stack)
		return false;
	if (filter->states && !(filter->states & 1U << state))
		return false;
	if (filter->no_idle && profile->threads.items[thread].idle)
		return false;
	if (profile->reshaper && !profile_is_in_focus(profile, stack, waker_stack))
		return false;
	if (!matcher->stack_matches.count)
		return true;
	uint8_t matches = matcher->stack_matches.items[stack];
	if (waker_stack)
		matches |= matcher->stack_matches.items[waker_stack];
	return !(matches & MATCHES_EXCLUDE) && (!filter->greps.count || (matches & MATCHES_GREP));
}
