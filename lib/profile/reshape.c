#include "profile/reshape.h"

#include "lib/profile/python/hiding.h"
#include "profile/identity.h"

enum {
	MATCHES_FOCUS = 1 << 0,
	MATCHES_HIDE = 1 << 1,
};

/* It is worked out when it is first needed, since most stacks are only the callers of others. */
struct stack_shape {
	uint32_t leaf;
	bool in_focus;
	bool known;
};

struct reshaper {
	const struct profile *profile;
	uint32_t all_hidden; /* the label of a stack that has no frame left */
	bool hides_runtime;
	uint32_t gil_label;
	struct profile_path scratch;	   /* it has room for the deepest stack */
	VECTOR(uint8_t) matches;	   /* by label */
	VECTOR(struct stack_shape) stacks; /* by stack */
};

void reshaper_destroy(struct reshaper *reshaper)
{
	if (!reshaper)
		return;
	profile_path_deinit(&reshaper->scratch);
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

static int reserve_scratch(struct reshaper *reshaper)
{
	const struct profile *profile = reshaper->profile;
	AUTO_FREE size_t *depths = calloc(profile->stack_count + 1, sizeof(*depths));
	if (!depths)
		return -ENOMEM;
	size_t deepest = 0;
	for (uint32_t id = 1; id <= profile->stack_count; id++) {
		const struct table_stack *stack = profile_stack(profile, id);
		depths[id] = depths[stack->parent] + profile->frame_names.items[stack->frame].count;
		deepest = MAX(deepest, depths[id]);
	}
	return vector_reserve(&reshaper->scratch.labels, deepest);
}

static int add_label(struct profile *profile, struct profile_label label, uint32_t *id)
{
	label.name = label.function = string_pool_copy(&profile->recording->strings, label.name);
	*id = (uint32_t)profile->labels.count;
	return label.name ? vector_append(&profile->labels, label) : -ENOMEM;
}

int profile_reshape(struct profile *profile)
{
	const struct selection *selection = profile->selection;
	bool hides_runtime =
		selection_hides_runtime(selection) && python_has_frames_to_hide(profile);
	if (!hides_runtime && !selection_reshaping_flag(selection))
		return 0;
	struct reshaper *reshaper = profile->reshaper = calloc(1, sizeof(*reshaper));
	if (!reshaper)
		return -ENOMEM;
	reshaper->profile = profile;
	reshaper->hides_runtime = hides_runtime;
	TRY(add_label(profile, label_of_marker(LABEL_MARKER_HIDDEN), &reshaper->all_hidden));
	if (hides_runtime)
		TRY(add_label(profile, python_gil_label(), &reshaper->gil_label));
	TRY(vector_resize(&reshaper->matches, profile->labels.count));
	TRY(mark_matches(reshaper, &selection->focuses, MATCHES_FOCUS));
	TRY(mark_matches(reshaper, &selection->hides, MATCHES_HIDE));
	TRY(vector_resize(&reshaper->stacks, profile->stack_count + 1));
	return reserve_scratch(reshaper);
}

bool reshaper_has_added(const struct reshaper *reshaper, uint32_t label)
{
	return label == reshaper->all_hidden ||
	       (reshaper->hides_runtime && label == reshaper->gil_label);
}

bool profile_hides_runtime(const struct profile *profile)
{
	return profile->reshaper && profile->reshaper->hides_runtime;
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

static void hide_runtime(const struct reshaper *reshaper, struct profile_path *path)
{
	if (reshaper->hides_runtime)
		python_hide_frames(reshaper->profile, path, reshaper->gil_label);
}

static void apply_patterns(const struct reshaper *reshaper, struct profile_path *path)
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

void reshaper_apply(const struct reshaper *reshaper, struct profile_path *path)
{
	hide_runtime(reshaper, path);
	apply_patterns(reshaper, path);
}

static struct stack_shape shape_of(struct reshaper *reshaper, uint32_t stack)
{
	struct stack_shape *shape = &reshaper->stacks.items[stack];
	struct profile_path *path = &reshaper->scratch;
	if (shape->known)
		return *shape;
	*shape = (struct stack_shape){.leaf = reshaper->all_hidden, .known = true};
	/* It cannot fail, since the room is there. */
	if (profile_recorded_path(reshaper->profile, stack, path) < 0 || !path->labels.count)
		return *shape;
	hide_runtime(reshaper, path);
	vector_for_each(label, &path->labels)
		shape->in_focus |= reshaper->matches.items[*label] & MATCHES_FOCUS;
	apply_patterns(reshaper, path);
	shape->leaf = *vector_last(&path->labels);
	return *shape;
}

uint32_t reshaper_leaf(struct reshaper *reshaper, uint32_t stack)
{
	return shape_of(reshaper, stack).leaf;
}

bool profile_is_in_focus(const struct profile *profile, uint32_t stack, uint32_t waker_stack)
{
	if (!profile->reshaper || !profile->selection->focuses.count)
		return true;
	return shape_of(profile->reshaper, stack).in_focus ||
	       shape_of(profile->reshaper, waker_stack).in_focus;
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
