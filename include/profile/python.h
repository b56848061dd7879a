/*
 * What the readers know about Python: which frames are a script's and which the interpreter's
 * (`python` in a label), and whose code a script's function is.
 *
 * A script's frame has one of three forms: one that the recorder read from the interpreter, a
 * "py::name:file" of `python -X perf`, or "name (file.py)" in imported text. All are treated alike.
 */
#pragma once

#include "profile/profile.h"

/* Sets `python` in each label. Gives 0 or -ENOMEM. */
MUST_CHECK int python_mark_labels(struct profile *profile);

static inline bool label_is_script(const struct profile_label *label)
{
	return label->python >= PYTHON_PLUMBING;
}

static inline bool label_is_interpreter(const struct profile_label *label)
{
	return label->python != PYTHON_NONE && !label_is_script(label);
}

/*
 * Whether it is a script's function with one of `names`, in one of `files`, whatever its class and
 * folder. Each is a list such as "get|recv*", in which a star may only end an item.
 */
bool python_function_is(const struct profile_label *label, const char *names, const char *files);

/* Whether it is the function in which the interpreter starts, or the one in which it ends. */
bool python_label_is_phase(const struct profile_label *label);

/* Whether it is a function of importlib or runpy. */
bool python_label_is_loader(const struct profile_label *label);

/* The 11 of "python3.11" or "libpython3.11.so". It is 0 for Python 2, and -1 if the name has none.
 */
int python_module_version(const struct event_module *module);

/* Whether the module's name is that of the interpreter's program or library. */
bool python_module_is_interpreter(const struct event_module *module);

/* Whether the profile has the main function of an event loop, such as asyncio's. */
bool python_has_event_loop(const struct profile *profile);
