#include "profile/reshape.h"

#include "profile/identity.h"

enum {
	MATCHES_FOCUS = 1 << 0,
	MATCHES_HIDE = 1 << 1,
};

struct stack_shape {
	uint32_t leaf;
	bool in_focus;
	bool has_waker; /* folded lines can hold a waker's frames, after a separator */
};

struct reshaper {
	const struct profile *profile;
	uint32_t all_hidden;		   /* the label of a stack that has no frame left */
	VECTOR(uint8_t) matches;	   /* by label */
	VECTOR(struct stack_shape) stacks; /* by stack */
};

void reshaper_destroy(struct reshaper *reshaper)
{
	if (!reshaper)
		return;
	vector_deinit(&reshaper->matches);
	vector_deinit(&reshaper->stacks);
	free(reshaper);
}

/*
 * A pattern may match the name as folded lines spell it, or the function's alone. It may also run
 * on into the detail that tables add, but must not begin there: "std::" is no match for
 * "print(std::string)". And a name that was pasted from a table matches, whatever brackets it has.
 */
static int match(const struct pattern *pattern, const struct profile *profile, size_t id,
		 struct buffer *text)
{
	const struct profile_label *label = &profile->labels.items[id];
	if (label->kind == LABEL_MARKER)
		return false;
	if (!regexec(&pattern->regex, label->name, 0, NULL, 0) ||
	    (label_goes_by_raw(label) && !regexec(&pattern->regex, label->raw, 0, NULL, 0)) ||
	    (label->function != label->name &&
	     !regexec(&pattern->regex, label->function, 0, NULL, 0)))
		return true;
	int is_named = profile_label_is_named(profile, label, pattern->text, text);
	if (is_named || !label->identity)
		return is_named;
	buffer_clear(text);
	label_add_qualified_name(text, label);
	const char *qualified = buffer_text(text);
	TRY(buffer_status(text));
	regmatch_t found;
	return !regexec(&pattern->regex, qualified, 1, &found, 0) &&
	       (size_t)found.rm_so < strlen(label->function);
}

static int mark_matches(struct reshaper *reshaper, const pattern_list *patterns, uint8_t bit)
{
	const struct profile *profile = reshaper->profile;
	CLEANUP(buffer_deinit) struct buffer text = {0};
	vector_for_each(pattern, patterns) {
		for (size_t i = 0; i < profile->labels.count; i++) {
			int matched = match(pattern, profile, i, &text);
			TRY(matched);
			reshaper->matches.items[i] |= matched ? bit : 0;
		}
	}
	return 0;
}

static bool is_separator(const struct reshaper *reshaper, uint32_t label)
{
	return reshaper->profile->labels.items[label].marker == LABEL_MARKER_SEPARATOR;
}

/* Turns the shape of a stack into that of the stack with one more function at its inner end. */
static void extend_shape(const struct reshaper *reshaper, struct stack_shape *shape, uint32_t label)
{
	uint8_t matches = reshaper->matches.items[label];
	shape->has_waker |= is_separator(reshaper, label);
	if ((matches & MATCHES_FOCUS) && !shape->in_focus && !shape->has_waker)
		shape->leaf = reshaper->all_hidden;
	shape->in_focus |= matches & MATCHES_FOCUS;
	if (!(matches & MATCHES_HIDE))
		shape->leaf = label;
}

static int shape_stacks(struct reshaper *reshaper)
{
	const struct profile *profile = reshaper->profile;
	TRY(vector_resize(&reshaper->stacks, profile->stack_count + 1));
	struct stack_shape *shapes = reshaper->stacks.items;
	shapes[0].leaf = reshaper->all_hidden;
	for (uint32_t id = 1; id <= profile->stack_count; id++) {
		const struct table_stack *stack = profile_stack(profile, id);
		struct profile_frame_names names = profile->frame_names.items[stack->frame];
		shapes[id] = shapes[stack->parent];
		for (uint32_t i = names.first; i < names.first + names.count; i++)
			extend_shape(reshaper, &shapes[id], profile->frame_labels.items[i]);
	}
	return 0;
}

int profile_reshape(struct profile *profile)
{
	const struct selection *selection = profile->selection;
	if (!selection_reshaping_flag(selection))
		return 0;
	struct reshaper *reshaper = profile->reshaper = calloc(1, sizeof(*reshaper));
	struct profile_label marker = label_of_marker(LABEL_MARKER_HIDDEN);
	marker.name = marker.function = string_pool_copy(&profile->recording->strings, marker.name);
	if (!reshaper || !marker.name)
		return -ENOMEM;
	reshaper->profile = profile;
	reshaper->all_hidden = (uint32_t)profile->labels.count;
	TRY(vector_append(&profile->labels, marker));
	TRY(vector_resize(&reshaper->matches, profile->labels.count));
	TRY(mark_matches(reshaper, &selection->focuses, MATCHES_FOCUS));
	TRY(mark_matches(reshaper, &selection->hides, MATCHES_HIDE));
	return shape_stacks(reshaper);
}

bool profile_is_in_focus(const struct profile *profile, uint32_t stack, uint32_t waker_stack)
{
	if (!profile->reshaper || !profile->selection->focuses.count)
		return true;
	const struct stack_shape *shapes = profile->reshaper->stacks.items;
	return shapes[stack].in_focus || shapes[waker_stack].in_focus;
}

/* The depth of the outermost match of --focus, or 0 if there is none. */
static size_t find_focus(const struct reshaper *reshaper, const struct profile_path *path)
{
	const uint32_t *labels = path->labels.items;
	for (size_t i = 0; i < path->labels.count && !is_separator(reshaper, labels[i]); i++)
		if (reshaper->matches.items[labels[i]] & MATCHES_FOCUS)
			return i;
	return 0;
}

/* Two frames that have neither a name nor a known start may be in different functions. */
static bool is_recursion(const struct profile_label *caller, const struct profile_label *callee)
{
	return caller->function == callee->function && caller->identity == callee->identity &&
	       caller->kind != LABEL_MARKER && (!caller->unnamed || caller->by_offset);
}

void reshaper_apply(const struct reshaper *reshaper, struct profile_path *path)
{
	const struct profile *profile = reshaper->profile;
	uint32_t *labels = path->labels.items;
	size_t kept = 0;
	bool in_waker = false;
	for (size_t i = find_focus(reshaper, path); i < path->labels.count; i++) {
		/* In a folded line, the last frame of a waker's stack is the name of its thread. */
		bool is_thread = in_waker && i + 1 == path->labels.count;
		in_waker |= is_separator(reshaper, labels[i]);
		if (!is_thread && (reshaper->matches.items[labels[i]] & MATCHES_HIDE))
			continue;
		if (!is_thread && kept && profile->selection->fold_recursion &&
		    is_recursion(&profile->labels.items[labels[kept - 1]],
				 &profile->labels.items[labels[i]]))
			kept--;
		labels[kept++] = labels[i];
	}
	if (path->labels.count && !kept)
		labels[kept++] = reshaper->all_hidden;
	path->labels.count = kept;
}

uint32_t reshaper_leaf(const struct reshaper *reshaper, uint32_t stack)
{
	return reshaper->stacks.items[stack].leaf;
}

/* Gives whether any label of the profile matches, or -ENOMEM. */
static int match_any(const struct pattern *pattern, const struct profile *profile)
{
	CLEANUP(buffer_deinit) struct buffer text = {0};
	int matched = false;
	for (size_t i = 0; profile && i < profile->labels.count && !matched; i++)
		matched = match(pattern, profile, i, &text);
	return matched;
}

static int warn_of_unmatched(struct profile_warnings *warnings, const char *flag,
			     const pattern_list *patterns, const struct profile *profile,
			     const struct profile *base)
{
	vector_for_each(pattern, patterns) {
		int matched = match_any(pattern, profile);
		if (!matched)
			matched = match_any(pattern, base);
		TRY(matched);
		if (!matched)
			TRY(profile_warnings_add(warnings, "%s '%s' matches no function", flag,
						 pattern->text));
	}
	return 0;
}

int profile_warn_of_patterns(struct profile_warnings *warnings, const struct profile *profile,
			     const struct profile *base)
{
	const struct selection *selection = profile->selection;
	TRY(warn_of_unmatched(warnings, "--focus", &selection->focuses, profile, base));
	return warn_of_unmatched(warnings, "--hide", &selection->hides, profile, base);
}
