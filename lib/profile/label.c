/* The spelling of labels that does not depend on any recording. */
#include "profile/label.h"

#include "base/text.h"

static struct profile_label label_named(const char *name, enum label_kind kind)
{
	return (struct profile_label){.name = name, .function = name, .file = "", .kind = kind};
}

struct profile_label label_of_marker(enum label_marker marker)
{
	static const char *const names[] = {
		[LABEL_MARKER_NONE] = "",
		[LABEL_MARKER_TRUNCATED] = "[truncated]",
		[LABEL_MARKER_GAP] = "[gap]",
		[LABEL_MARKER_NO_STACK] = PROFILE_NO_STACK,
		[LABEL_MARKER_SEPARATOR] = "--",
		[LABEL_MARKER_INTERRUPT] = "[interrupt]",
		[LABEL_MARKER_UNKNOWN_WAKER] = "[unknown waker]",
		[LABEL_MARKER_HIDDEN] = "[hidden]",
		[LABEL_MARKER_EXIT] = "[exit]",
		[LABEL_MARKER_GUESSED_EXIT] = "[exit?]",
	};
	struct profile_label label = label_named(names[marker], LABEL_MARKER);
	label.marker = marker;
	return label;
}

struct profile_label label_of_wait(enum task_state state)
{
	static const char *const names[TASK_STATE_COUNT] = {
		[TASK_UNKNOWN] = "[unknown state]", [TASK_RUNNABLE] = "[runnable]",
		[TASK_SLEEPING] = "[sleeping]",	    [TASK_UNINTERRUPTIBLE] = "[uninterruptible]",
		[TASK_STOPPED] = "[stopped]",	    [TASK_BLOCKED] = "[blocked]",
	};
	struct profile_label label = label_named(names[state], LABEL_WAIT);
	label.state = state;
	return label;
}

struct profile_label label_of_root(void)
{
	return label_named("all", LABEL_ROOT);
}

void label_add_qualified_name(struct buffer *out, const struct profile_label *label)
{
	size_t before = strlen(label->kind == LABEL_PYTHON ? label->name : label->function);
	buffer_add(out, label->name, before);
	if (label->identity)
		buffer_add_text(out, label->identity->detail);
	buffer_add_text(out, label->name + before);
}

void label_add_unique_name(struct buffer *out, const struct profile_label *label)
{
	label_add_qualified_name(out, label);
	if (label->identity && label->identity->needs_module) {
		buffer_add_text(out, " in ");
		text_add_printable(out, label->identity->module);
	}
}

void identity_list_deinit(identity_list *identities)
{
	vector_for_each(identity, identities)
		free(*identity);
	vector_deinit(identities);
}
