#include "report/analysis/code_roles.h"

#include <fnmatch.h>

#include "profile/python.h"
#include "profile/roles.h"

static bool matches(const char *pattern, const struct profile_label *label)
{
	return !fnmatch(pattern, label->function, FNM_EXTMATCH);
}

/* Other languages have packages with the names of Go's, so those count only in a Go program. */
static bool has_go_runtime(const struct profile_tree *tree)
{
	for (uint32_t node = 1; node < tree->nodes.count; node++) {
		const struct profile_label *label = profile_tree_label(tree, node);
		if (!strncmp(label->function, "runtime.", strlen("runtime.")) &&
		    label_is_startup(label))
			return true;
	}
	return false;
}

static bool is_go_library(const struct profile_label *label)
{
	return matches("@(archive|bufio|bytes|compress|container|context|crypto|database|encoding|"
		       "errors|fmt|hash|html|image|internal|io|log|maps|math|mime|net|os|path|"
		       "reflect|regexp|runtime|slices|sort|strconv|strings|sync|syscall|text|time|"
		       "unicode|vendor)[./]*",
		       label);
}

/* A JIT also names its interpreter, its stubs, and the modules that come with Node. */
static bool is_engine_code(const struct profile_label *label)
{
	return matches("@(Interpreter|call_stub|StubRoutines*|[iv]table stub|I2C/C2I*|Builtin:*|"
		       "BytecodeHandler:*|Stub:*|* node:*)",
		       label);
}

/* Folded lines keep a wait's state, such as "[sleeping]", only as the name of a frame. */
static bool is_imported_state(const struct profile_label *label)
{
	for (enum task_state state = 0; state < TASK_STATE_COUNT; state++)
		if (label->kind == LABEL_UNKNOWN && state != TASK_RUNNING &&
		    !strcmp(label->function, label_of_wait(state).name))
			return true;
	return false;
}

static enum code_role role_of(const struct profile *profile, const struct profile_label *label,
			      bool is_go)
{
	if (label_is_script(label))
		return CODE_SCRIPT;
	if (label->kind == LABEL_JIT && !label->unnamed)
		return is_engine_code(label) ? CODE_SYSTEM : CODE_SCRIPT;
	bool is_system = label->kind == LABEL_KERNEL || label->kind == LABEL_MARKER ||
			 label_is_system_library(profile, label) || label_is_startup(label) ||
			 is_imported_state(label) || (is_go && is_go_library(label));
	return is_system ? CODE_SYSTEM : CODE_NATIVE;
}

uint8_t *code_roles_of_tree(const struct profile *profile, const struct profile_tree *tree)
{
	uint8_t *roles = calloc(tree->labels.count + 1, sizeof(*roles));
	bool is_go = has_go_runtime(tree);
	for (uint32_t node = 1; roles && node < tree->nodes.count; node++) {
		uint8_t *role = &roles[tree->nodes.items[node].label];
		if (!*role)
			*role = role_of(profile, profile_tree_label(tree, node), is_go);
	}
	return roles;
}
