#include "lib/profile/runtimes.h"

#include <fnmatch.h>

#include "profile/python.h"

/* The versions of Python 3 whose frames the recorder reads. */
enum {
	PYTHON_VERSION_MIN = 10,
	PYTHON_VERSION_MAX = 14,
};

static bool matches(const char *pattern, const char *text)
{
	return text && !fnmatch(pattern, text, 0);
}

enum runtime runtime_of_module(const struct event_module *module)
{
	static const struct {
		const char *file;
		enum runtime runtime;
	} cores[] = {
		{"libjvm.so", RUNTIME_JVM},
		{"node", RUNTIME_NODE},
		{"nodejs", RUNTIME_NODE},
		{"libnode.so*", RUNTIME_NODE},
	};
	const char *name = basename(module->path);
	for (size_t i = 0; i < ARRAY_LENGTH(cores); i++)
		if (matches(cores[i].file, name))
			return cores[i].runtime;
	if (!python_module_is_interpreter(module))
		return RUNTIME_NATIVE;
	int version = python_module_version(module);
	if (version > PYTHON_VERSION_MAX)
		return RUNTIME_NEW_PYTHON;
	return version >= 0 && version < PYTHON_VERSION_MIN ? RUNTIME_OLD_PYTHON : RUNTIME_PYTHON;
}

bool runtime_is_loaded(const struct profile *profile, enum runtime runtime)
{
	vector_for_each(module, &profile->recording->modules)
		if (runtime_of_module(module) == runtime)
			return true;
	return false;
}

bool runtime_label_is_rust(const struct profile_label *label)
{
	return matches("_R[A-Z]*", label->raw) || matches("_ZN*17h????????????????E*", label->raw);
}

static enum runtime runtime_of_function(const struct profile_label *label)
{
	if (label_is_script(label))
		return RUNTIME_NAMED_PYTHON;
	if (label->kind == LABEL_JIT)
		return RUNTIME_NATIVE;
	if (runtime_label_is_rust(label))
		return RUNTIME_RUST;
	bool is_go = matches("runtime.goexit*", label->raw) ||
		     matches("runtime.asmcgocall*", label->raw) ||
		     matches("runtime.mstart*", label->raw);
	return is_go ? RUNTIME_GO : RUNTIME_NATIVE;
}

static enum entry_role entry_role_of(const struct profile_label *label)
{
	static const char *const starters[] = {"__libc_start_call_main", "__libc_start_main",
					       "start_thread"};
	for (size_t i = 0; i < ARRAY_LENGTH(starters); i++)
		if (!strcmp(label->function, starters[i]))
			return ENTRY_ROLE_STARTER;
	bool is_main = label->kind != LABEL_JIT && !strcmp(label->function, "main");
	return is_main ? ENTRY_ROLE_MAIN : ENTRY_ROLE_NONE;
}

/*
 * Where the C library has no frame pointers, a chain of them ends in the function that calls main
 * or a thread's function. Without debug symbols that has no name, and is known as main's caller.
 * A chain that ends at main itself proves nothing: it may have skipped functions on its way there.
 */
static bool reaches_start_up(struct runtime_signs caller, struct runtime_signs own)
{
	return own.role == ENTRY_ROLE_STARTER || (own.role == ENTRY_ROLE_MAIN && !caller.truncated);
}

static struct runtime_signs signs_of(const struct profile_label *label, enum runtime of_module)
{
	struct runtime_signs signs = {.runtime = of_module ?: runtime_of_function(label),
				      .truncated = label->marker == LABEL_MARKER_TRUNCATED,
				      .role = entry_role_of(label)};
	if (label->kind == LABEL_JIT)
		signs.generated = label->unnamed ? GENERATED_UNNAMED : GENERATED_NAMED;
	return signs;
}

static int find_frame_signs(const struct profile *profile, struct runtime_signs *by_frame)
{
	const struct recording *recording = profile->recording;
	AUTO_FREE uint8_t *by_module = calloc(recording->modules.count + 1, sizeof(*by_module));
	AUTO_FREE struct runtime_signs *by_label =
		calloc(profile->labels.count + 1, sizeof(*by_label));
	if (!by_module || !by_label)
		return -ENOMEM;
	vector_for_each(module, &recording->modules)
		by_module[module->id] = runtime_of_module(module);
	for (size_t id = 0; id < profile->labels.count; id++) {
		const struct profile_label *label = &profile->labels.items[id];
		by_label[id] = signs_of(label, by_module[label->module]);
	}
	for (size_t id = 1; id < profile->frame_names.count; id++) {
		struct profile_frame_names names = profile->frame_names.items[id];
		if (names.count)
			by_frame[id] = by_label[profile->frame_labels.items[names.first]];
	}
	return 0;
}

/* Imported text may have no process ids, and then each thread stands for itself. */
static uint64_t process_key(const struct profile *profile, const struct profile_entry *entry)
{
	uint32_t pid = profile->threads.items[entry->thread].pid;
	return id_map_key(pid, pid ? 0 : entry->thread);
}

int runtime_map_build(struct runtime_map *map)
{
	if (map->by_stack)
		return 0;
	const struct profile *profile = map->profile;
	AUTO_FREE struct runtime_signs *by_frame =
		calloc(profile->frame_names.count + 1, sizeof(*by_frame));
	map->by_stack = calloc(profile->stack_count + 1, sizeof(*map->by_stack));
	if (!by_frame || !map->by_stack)
		return -ENOMEM;
	TRY(find_frame_signs(profile, by_frame));
	for (uint32_t id = 1; id <= profile->stack_count; id++) {
		const struct table_stack *stack = profile_stack(profile, id);
		struct runtime_signs outer = map->by_stack[stack->parent];
		struct runtime_signs own = by_frame[stack->frame];
		uint32_t caller = stack->parent ? profile_stack(profile, stack->parent)->frame : 0;
		map->by_stack[id] = (struct runtime_signs){
			.runtime = MAX(outer.runtime, own.runtime),
			.generated = MAX(outer.generated, own.generated),
			.truncated = own.truncated ||
				     (outer.truncated && !reaches_start_up(by_frame[caller], own)),
		};
	}
	vector_for_each(entry, &profile->entries) {
		enum runtime runtime = map->by_stack[entry->stack].runtime;
		if (runtime && runtime > runtime_of_entry(map, entry))
			TRY(id_map_set(&map->by_process, process_key(profile, entry), runtime));
	}
	return 0;
}

enum runtime runtime_of_entry(const struct runtime_map *map, const struct profile_entry *entry)
{
	const uint32_t *runtime = id_map_find(&map->by_process, process_key(map->profile, entry));
	return runtime ? *runtime : RUNTIME_NATIVE;
}

void runtime_map_deinit(struct runtime_map *map)
{
	free(TAKE(map->by_stack));
	id_map_deinit(&map->by_process);
}
