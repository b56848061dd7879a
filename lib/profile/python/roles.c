#include <ctype.h>
#include <fnmatch.h>
#include <limits.h>

#include "profile/causes.h"
#include "profile/python.h"

#define TRAMPOLINE_PREFIX "py::"

/* A script's function, in whichever form it came. Longer texts are cut. */
struct script_function {
	char name[256];
	char file[PATH_MAX];
};

static bool matches(const char *pattern, const char *text)
{
	return !fnmatch(pattern, text, FNM_EXTMATCH);
}

static bool starts_with(const char *text, const char *prefix)
{
	return !strncmp(text, prefix, strlen(prefix));
}

static void copy_text(char *to, size_t room, const char *text, size_t size)
{
	size = strnlen(text, MIN(size, room - 1));
	memcpy(to, text, size);
	to[size] = '\0';
}

static bool set_function(struct script_function *function, const char *name, size_t name_size,
			 const char *file, size_t file_size)
{
	copy_text(function->name, sizeof(function->name), name, name_size);
	copy_text(function->file, sizeof(function->file), file, file_size);
	return true;
}

/* Takes "name (file.py)" and "name (file.py:12)". */
static bool parse_text(const char *text, struct script_function *function)
{
	const char *open = strstr(text, " (");
	const char *end = open ? strrchr(open, ')') : NULL;
	if (!end || end[1])
		return false;
	const char *file = open + strlen(" ("), *digits = end;
	while (isdigit((unsigned char)digits[-1]))
		digits--;
	if (digits < end && digits[-1] == ':')
		end = digits - 1;
	set_function(function, text, (size_t)(open - text), file, (size_t)(end - file));
	return matches("@(*.py|<frozen *>|<string>)", function->file);
}

static bool parse_function(const struct profile_label *label, struct script_function *function)
{
	if (label->kind == LABEL_PYTHON)
		return set_function(function, label->raw, SIZE_MAX, label->file, SIZE_MAX);
	if (!starts_with(label->function, TRAMPOLINE_PREFIX))
		return parse_text(label->function, function);
	if (label->kind != LABEL_JIT && label->kind != LABEL_UNKNOWN)
		return false;
	const char *name = label->function + strlen(TRAMPOLINE_PREFIX);
	const char *colon = strchr(name, ':');
	/* With a second colon, "py" is a namespace of C++. */
	return colon && colon[1] != ':' &&
	       set_function(function, name, (size_t)(colon - name), colon + 1, SIZE_MAX);
}

bool python_function_matches(const struct profile_label *label, const char *name, const char *file)
{
	struct script_function function;
	return label_is_script(label) && parse_function(label, &function) &&
	       matches(name, function.name) && matches(file, basename(function.file));
}

/* Folded lines and redacted copies have no folders. These files are on the way to most waits. */
static bool is_well_known(const char *file)
{
	return matches("@(threading|queue|selectors|socket|socketserver|ssl|subprocess|base_events|"
		       "selector_events|unix_events|runners|synchronize|popen_fork|contextlib).py",
		       file);
}

static enum python_role role_of_script(const struct script_function *function)
{
	const char *file = function->file;
	bool is_text = !strcmp(file, "<string>");
	/* A command in bin/ and `python -c` mostly do no more than start a package. */
	if (!strcmp(function->name, "<module>") && (is_text || matches("*/bin/*([!/.])", file)))
		return PYTHON_PLUMBING;
	if (matches("@(<frozen @(importlib*|runpy|zipimport)>|runpy.py|*/python3*/runpy.py)", file))
		return PYTHON_PLUMBING;
	if (strstr(file, "/site-packages/") || strstr(file, "/dist-packages/"))
		return PYTHON_PACKAGE;
	/* dataclasses and namedtuple make their methods from text. */
	bool is_generated = is_text && matches("@(*__*|<lambda>)", function->name);
	if (starts_with(file, "<frozen ") || is_generated ||
	    matches("*/lib?(64)/python3*/*", file) || is_well_known(file))
		return PYTHON_STANDARD;
	return PYTHON_OWN;
}

static const char *skip_program_name(const struct event_module *module)
{
	const char *name = basename(module->path);
	name += starts_with(name, "lib") ? strlen("lib") : 0;
	return starts_with(name, "python") ? name + strlen("python") : NULL;
}

int python_module_version(const struct event_module *module)
{
	const char *version = skip_program_name(module);
	if (version && starts_with(version, "2."))
		return 0;
	if (!version || !starts_with(version, "3.") || !isdigit((unsigned char)version[2]))
		return -1;
	return (int)MIN(strtoul(version + 2, NULL, 10), INT_MAX);
}

bool python_module_is_interpreter(const struct event_module *module)
{
	const char *rest = skip_program_name(module);
	return rest && (python_module_version(module) >= 0 || matches("?([23])", rest));
}

/*
 * Where the module does not settle it, only the API and the usual ways from one Python function to
 * the next are recognised. That is so in folded lines, and in a program that has Python linked in.
 */
static bool has_interpreter_name(const char *name)
{
	if (starts_with(name, "_Py") || starts_with(name, "Py_"))
		return true;
	return (strchr(name, '_') || strstr(name, "python")) &&
	       matches("@(Py@(Eval|Run|Object|Import|Thread|Iter|Number|Sequence|Mapping|Vectorcall|"
		       "CFunction|Long|Float|Unicode|Bytes|List|Tuple|Dict|Set|Type|Mem|GC|COND)_*|"
		       "@(pymain|pyrun|method_vectorcall|cfunction|slot_tp|gen_send)*|"
		       "@(call_function|do_call_core|function_code_fastcall|type_call|run_mod|"
		       "run_eval_code_obj|builtin_exec|gen_iternext|take_gil|drop_gil|"
		       "eval_frame_handle_pending|gc_collect_main|pythread_wrapper)?(.*|_impl)|"
		       "?([[])?(lib)python[23]*@(+0x*|[]]))",
		       name);
}

/* A static interpreter has the C library in its module. */
static bool has_libc_name(const char *name)
{
	return starts_with(name, "__") || starts_with(name, "futex_") ||
	       cause_of_function(name, false) != CAUSE_OTHER;
}

enum module_part {
	PART_NONE,
	PART_HAS_EVALUATOR = 1 << 0,
	PART_HAS_MAIN = 1 << 1,
	PART_IS_INTERPRETER = PART_HAS_EVALUATOR | PART_HAS_MAIN,
};

static enum python_role role_of_native(const struct profile_label *label, enum module_part part)
{
	const char *name = label->function;
	/* All the frames of folded lines are in one unknown module. */
	if (label->kind == LABEL_UNKNOWN)
		part = PART_HAS_EVALUATOR;
	bool is_interpreter = part == PART_IS_INTERPRETER
				      ? label->kind != LABEL_PROGRAM || !has_libc_name(name)
				      : part && has_interpreter_name(name);
	if (!is_interpreter)
		return PYTHON_NONE;
	if (starts_with(name, "_PyEval_EvalFrameDefault"))
		return PYTHON_EVALUATOR;
	return starts_with(name, "gc_collect_main") || matches("_PyGC_Collect?(.*)", name)
		       ? PYTHON_COLLECTOR
		       : PYTHON_INTERPRETER;
}

int python_mark_labels(struct profile *profile)
{
	const struct recording *recording = profile->recording;
	AUTO_FREE uint8_t *parts = calloc(recording->modules.count + 1, sizeof(*parts));
	if (!parts)
		return -ENOMEM;
	bool has_interpreter = false;
	vector_for_each(module, &recording->modules) {
		parts[module->id] = python_module_is_interpreter(module) ? PART_IS_INTERPRETER : 0;
		has_interpreter |= parts[module->id] != 0;
	}
	vector_for_each(label, &profile->labels) {
		struct script_function function;
		if (parse_function(label, &function)) {
			label->python = role_of_script(&function);
			label->starts_process =
				matches("?(BaseProcess.)_bootstrap", function.name) &&
				!strcmp(basename(function.file), "process.py");
		} else if (starts_with(label->function, "_PyEval_EvalFrameDefault")) {
			parts[label->module] |= PART_HAS_EVALUATOR;
			has_interpreter = true;
		} else if (!strcmp(label->function, "Py_RunMain")) {
			parts[label->module] |= PART_HAS_MAIN;
		}
	}
	if (!has_interpreter)
		return 0;
	vector_for_each(label, &profile->labels)
		if (!label->python && label->kind != LABEL_KERNEL && label->kind != LABEL_MARKER)
			label->python = role_of_native(label, parts[label->module]);
	return 0;
}

bool python_label_is_phase(const struct profile_label *label)
{
	return label_is_interpreter(label) &&
	       matches("@(Py_InitializeFromConfig|Py_FinalizeEx|_Py_Finalize)?(.*)",
		       label->function);
}

bool python_label_is_loader(const struct profile_label *label)
{
	return label->python == PYTHON_PLUMBING && !python_function_matches(label, "<module>", "*");
}

static bool runs_event_loop(const struct profile *profile, const struct profile_label *label)
{
	static const struct {
		const char *name;
		const char *file;
	} loops[] = {
		{"*run_forever", "base_events.py"}, /* asyncio, and so Tornado */
		{"unrolled_run", "_run.py"},	    /* Trio */
		{"?(Hub.)run", "hub.py"},	    /* gevent and eventlet */
		{"*mainLoop", "base.py"},	    /* Twisted */
	};
	/* uvloop's loop is compiled code. */
	if (label->kind == LABEL_LIBRARY)
		return starts_with(recording_module_name(profile->recording, label->module),
				   "loop.cpython-");
	for (size_t i = 0; i < ARRAY_LENGTH(loops); i++)
		if (python_function_matches(label, loops[i].name, loops[i].file))
			return true;
	return false;
}

bool python_has_event_loop(const struct profile *profile)
{
	vector_for_each(label, &profile->labels)
		if (runs_event_loop(profile, label))
			return true;
	return false;
}
