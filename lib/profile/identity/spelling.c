/* The forms in which tables name a function that has an identity. */
#include "base/text.h"
#include "profile/identity.h"

const char *profile_label_module(const struct profile *profile, const struct profile_label *label)
{
	return label->identity ? label->identity->module
			       : recording_module_name(profile->recording, label->module);
}

int profile_label_is_named(const struct profile *profile, const struct profile_label *label,
			   const char *name, struct buffer *scratch)
{
	if (label->kind == LABEL_PYTHON && !strcmp(name, label->raw))
		return true;
	if (label->kind != LABEL_PYTHON &&
	    strncmp(name, label->function, strlen(label->function)) != 0)
		return false;
	buffer_clear(scratch);
	label_add_qualified_name(scratch, label);
	bool is_named = !strcmp(name, label->name) || !strcmp(name, label->function) ||
			!strcmp(name, buffer_text(scratch));
	buffer_add_text(scratch, " in ");
	text_add_printable(scratch, profile_label_module(profile, label));
	is_named |= !strcmp(name, buffer_text(scratch));
	return buffer_status(scratch) ?: is_named;
}
