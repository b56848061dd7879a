#include <ctype.h>
#include <limits.h>

#include "lib/profile/python/name_list.h"
#include "profile/causes.h"
#include "profile/python.h"

#define TRAMPOLINE_PREFIX "py::"

/* A script's function, in whichever form it came. Longer texts are cut. */
struct script_function {
	char name[256];
	char file[PATH_MAX];
};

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
	return !strcmp(strrchr(function->file, '.') ?: "", ".py") ||
	       name_is_in(function->file, "<frozen *|<string>");
}

static bool parse_function(const struct profile_label *label, struct script_function *function)
{
	if (label->kind == LABEL_PYTHON)
		return set_function(function, label->raw, SIZE_MAX, label->file, SIZE_MAX);
	if (!name_is_in(label->function, TRAMPOLINE_PREFIX "*"))
		return parse_text(label->function, function);
	if (label->kind != LABEL_JIT && label->kind != LABEL_UNKNOWN)
		return false;
	const char *name = label->function + strlen(TRAMPOLINE_PREFIX);
	const char *colon = strchr(name, ':');
	/* With a second colon, "py" is a namespace of C++. */
	return colon && colon[1] != ':' &&
	       set_function(function, name, (size_t)(colon - name), colon + 1, SIZE_MAX);
}

static bool function_is(const struct script_function *function, const char *names,
			const char *files)
{
	const char *dot = strrchr(function->name, '.');
	return name_is_in(dot ? dot + 1 : function->name, names) &&
	       name_is_in(basename(function->file), files);
}

bool python_function_is(const struct profile_label *label, const char *names, const char *files)
{
	struct script_function function;
	return label_is_script(label) && parse_function(label, &function) &&
	       function_is(&function, names, files);
}

static bool is_in_standard_library(const char *file)
{
	const char *folder = strstr(file, "/lib/python3") ?: strstr(file, "/lib64/python3");
	if (folder)
		return strspn(strchr(folder, '3') + 1, ".0123456789");
	/* Folded lines and redacted copies have no folders. These files are on the way to most
	 * waits. */
	return name_is_in(file,
			  "<frozen *|threading.py|queue.py|selectors.py|socket.py|socketserver.py|"
			  "ssl.py|subprocess.py|base_events.py|selector_events.py|unix_events.py|"
			  "runners.py|synchronize.py|popen_fork.py|contextlib.py|runpy.py");
}

static bool is_command(const char *file)
{
	const char *name = basename(file);
	return name - file >= (ptrdiff_t)strlen("/bin/") &&
	       name_is_in(name - strlen("/bin/"), "/bin/*") && !strchr(name, '.');
}

static enum python_role role_of_script(const struct script_function *function)
{
	const char *file = function->file;
	bool is_text = !strcmp(file, "<string>");
	/* A command in bin/ and `python -c` mostly do no more than start a package. */
	if (!strcmp(function->name, "<module>") && (is_text || is_command(file)))
		return PYTHON_PLUMBING;
	if (strstr(file, "/site-packages/") || strstr(file, "/dist-packages/"))
		return PYTHON_PACKAGE;
	if (is_in_standard_library(file))
		return function_is(function, "*",
				   "<frozen importlib*|<frozen zipimport>|<frozen runpy>|runpy.py")
			       ? PYTHON_PLUMBING
			       : PYTHON_STANDARD;
	/* dataclasses and namedtuple make their methods from text. */
	return is_text && function_is(function, "__*|<lambda>", "*") ? PYTHON_STANDARD : PYTHON_OWN;
}

static const char *skip_program_name(const struct event_module *module)
{
	const char *name = basename(module->path);
	name += name_is_in(name, "lib*") ? strlen("lib") : 0;
	return name_is_in(name, "python*") ? name + strlen("python") : NULL;
}

int python_module_version(const struct event_module *module)
{
	const char *version = skip_program_name(module);
	if (version && name_is_in(version, "2.*"))
		return 0;
	if (!version || !name_is_in(version, "3.*") || !isdigit((unsigned char)version[2]))
		return -1;
	return (int)MIN(strtoul(version + 2, NULL, 10), INT_MAX);
}

bool python_module_is_interpreter(const struct event_module *module)
{
	const char *rest = skip_program_name(module);
	return rest && (python_module_version(module) >= 0 || name_is_in(rest, "|2|3"));
}

/*
 * Where the module does not settle it, only the API and the usual ways from one Python function to
 * the next are recognised. That is so in folded lines, and in a program that has Python linked in.
 */
static bool has_interpreter_name(const char *name)
{
	/* Without the offset, "python3.11" is a thread's name. */
	if (name_is_in(name, "python3*|libpython3*"))
		return strstr(name, "+0x");
	return name_is_in(name,
			  "_Py*|Py_*|PyEval_*|PyRun_*|PyObject_*|PyImport_*|PyThread*|PyIter_*|"
			  "PyNumber_*|PySequence_*|PyMapping_*|PyVectorcall_*|PyCFunction_*|"
			  "PyLong_*|PyFloat_*|PyUnicode_*|PyBytes_*|PyList_*|PyTuple_*|PyDict_*|"
			  "PySet_*|PyType_*|PyMem_*|PyGC_*|PyCOND_*|pymain_*|pyrun_*|pythread_*|"
			  "method_vectorcall*|cfunction_*|slot_tp_*|gen_send*|gen_iternext*|"
			  "call_function|do_call_core|function_code_fastcall|type_call|run_mod|"
			  "run_eval_code_obj*|builtin_exec*|take_gil*|drop_gil*|"
			  "eval_frame_handle_pending*|gc_collect_main*|"
			  "[python3*|[libpython3*");
}

/* A static interpreter has the C library in its module. */
static bool has_libc_name(const char *name)
{
	if (name_is_in(name, "__Py*"))
		return false;
	return name_is_in(name, "__*|futex_*") || cause_of_function(name, false) != CAUSE_OTHER;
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
	if (name_is_in(name, "_PyEval_EvalFrameDefault*"))
		return PYTHON_EVALUATOR;
	return name_is_in(name, "gc_collect_main*|_PyGC_Collect|_PyGC_Collect.*")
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
			label->starts_process = function_is(&function, "_bootstrap", "process.py");
		} else if (name_is_in(label->function, "_PyEval_EvalFrameDefault*")) {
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
	       name_is_in(label->function,
			  "Py_InitializeFromConfig*|Py_FinalizeEx*|_Py_Finalize|_Py_Finalize.*");
}

bool python_label_is_loader(const struct profile_label *label)
{
	return label->python == PYTHON_PLUMBING && !python_function_is(label, "<module>", "*");
}

static bool runs_event_loop(const struct profile *profile, const struct profile_label *label)
{
	static const struct {
		const char *name;
		const char *file;
	} loops[] = {
		{"run_forever", "base_events.py"}, /* asyncio, and so Tornado */
		{"unrolled_run", "_run.py"},	   /* Trio */
		{"run", "hub.py"},		   /* gevent and eventlet */
		{"mainLoop", "base.py"},	   /* Twisted */
	};
	/* uvloop's loop is compiled code. */
	if (label->kind == LABEL_LIBRARY)
		return name_is_in(recording_module_name(profile->recording, label->module),
				  "loop.cpython-*");
	for (size_t i = 0; i < ARRAY_LENGTH(loops); i++)
		if (python_function_is(label, loops[i].name, loops[i].file))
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
