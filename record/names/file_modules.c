#include "record/names/file_modules.h"

#include "base/clock.h"
#include "event/texts.h"
#include "object/debug_file.h"
#include "object/functions.h"
#include "unwind/rule_cache.h"

#define VDSO_PATH "[vdso]"
/* An open file keeps its disk space, and its file system from being unmounted. */
#define IDLE_TIME_MAX (10 * NS_PER_S)
#define ROOT_INTERVAL (10 * NS_PER_MS)

enum {
	IDLE_BYTES_MAX = 24 << 20,
	/*
	 * This many idle modules are kept whatever their size, since a build runs the same large
	 * programs again and again.
	 */
	IDLE_MIN = 8,
	CHECKSUM_BYTES_MAX = 16 << 20,
};

struct file_module {
	struct capture_module shared; /* first, so that capture's pointer is ours */
	uint64_t key;		      /* 0 once the file has changed */
	uint64_t checked_at;	      /* when it was last seen not to have */
	uint64_t root;
	uint64_t root_due; /* when a process that runs it is next asked for its root */
	uint64_t mappings;
	uint64_t idle_since;
	size_t idle_bytes;
	bool lacked_descriptor;
	bool noted; /* this segment has a note that the file was not read */
	struct found_file debug;
	struct function_finder *finder;
	uint8_t build_id[EVENT_BUILD_ID_MAX];
	char path[];
};

static void destroy_module(struct file_module *module)
{
	function_finder_destroy(module->finder);
	found_file_deinit(&module->debug);
	capture_module_deinit(&module->shared);
	object_destroy(module->shared.object);
	free(module);
}

void file_modules_deinit(struct file_modules *modules)
{
	vector_for_each(module, &modules->all)
		destroy_module(*module);
	vector_deinit(&modules->all);
	id_map_deinit(&modules->by_key);
	process_roots_forget(&modules->roots, CLOCK_NEVER);
}

/*
 * Closes the module that has been idle longest, if it became idle before `before`. Says whether it
 * did.
 */
static bool evict_oldest(struct file_modules *modules, uint64_t before)
{
	struct file_module **oldest = NULL;
	vector_for_each(module, &modules->all)
		if (!(*module)->mappings &&
		    (!oldest || (*module)->idle_since < (*oldest)->idle_since))
			oldest = module;
	if (!oldest || (*oldest)->idle_since >= before)
		return false;
	struct file_module *evicted = *oldest;
	*oldest = modules->all.items[--modules->all.count];
	uint32_t *place = id_map_find(&modules->by_key, (*oldest)->key);
	if (place)
		*place = (uint32_t)(oldest - modules->all.items);
	id_map_remove(&modules->by_key, evicted->key);
	modules->idle_count--;
	modules->idle_bytes -= evicted->idle_bytes;
	destroy_module(evicted);
	return true;
}

static bool is_vdso(const struct perf_mapping *mapping)
{
	return !strcmp(mapping->path, VDSO_PATH);
}

/* A hash of the file's identity. It is odd if the file was opened and even if not, and never 0. */
static uint64_t key_of(const struct perf_mapping *mapping, bool opened)
{
	uint64_t key = hash_bytes(mapping->path, process_view_path_length(mapping));
	if (is_vdso(mapping))
		key = hash_pair(key, process_view_shares_vdso(mapping));
	else if (mapping->build_id_size)
		key = hash_pair(key, hash_bytes(mapping->build_id, mapping->build_id_size));
	else
		key = hash_pair(hash_pair(key, id_map_key(mapping->major, mapping->minor)),
				hash_pair(mapping->inode, mapping->generation));
	return key << 2 | 2 | opened;
}

/* Finds the module of a file that has not changed between its opening and `time`. */
static struct file_module *find_module(struct file_modules *modules, uint64_t key, uint64_t time)
{
	const uint32_t *place = id_map_find(&modules->by_key, key);
	struct file_module *module = place ? modules->all.items[*place] : NULL;
	if (!module || !module->shared.object || time < module->checked_at)
		return module;
	module->checked_at = clock_now();
	if (object_has_changed(module->shared.object)) {
		id_map_remove(&modules->by_key, key);
		module->key = 0;
		return NULL;
	}
	return module;
}

static void describe(struct file_module *module, const struct capture_mapper *mapper,
		     const struct perf_mapping *mapping)
{
	const struct object *object = module->shared.object;
	const uint8_t *build_id = mapping->build_id;
	size_t size = object ? object_build_id(object, &build_id) : mapping->build_id_size;
	bool is_program = object ? object_is_program(object) : mapper->program;
	struct event_module *identity = &module->shared.identity;
	*identity = (struct event_module){
		.kind = is_program ? MODULE_PROGRAM : MODULE_LIBRARY,
		.flags = object ? 0 : MODULE_FILE_OFFSETS,
		.path = module->path,
		.build_id = module->build_id,
		.build_id_size = (uint32_t)MIN(size, sizeof(module->build_id)),
	};
	if (is_vdso(mapping))
		identity->kind = MODULE_VDSO;
	if (size)
		memcpy(module->build_id, build_id, identity->build_id_size);
	else
		identity->instance = object ? debug_file_fingerprint(object) : module->key;
}

/* Takes `object`, which may be NULL. The module starts idle. Gives NULL when memory runs out. */
static struct file_module *add_module(struct file_modules *modules,
				      const struct capture_mapper *mapper,
				      const struct perf_mapping *mapping, struct object *object)
{
	size_t length = process_view_path_length(mapping);
	struct file_module *module = calloc(1, sizeof(*module) + length + 1);
	if (!module) {
		object_destroy(object);
		return NULL;
	}
	memcpy(module->path, mapping->path, length);
	module->shared.object = object;
	module->key = key_of(mapping, object);
	describe(module, mapper, mapping);
	if (vector_append(&modules->all, module) < 0) {
		destroy_module(module);
		return NULL;
	}
	modules->added++;
	modules->idle_count++;
	uint32_t place = (uint32_t)modules->all.count - 1;
	return id_map_set(&modules->by_key, module->key, place) < 0 ? NULL : module;
}

static int open_object(struct file_modules *modules, const struct capture_mapper *mapper,
		       const struct perf_mapping *mapping, struct object **object)
{
	if (is_vdso(mapping))
		return process_view_open_vdso(mapper, mapping, object) == -ENOMEM ? -ENOMEM : 0;
	if (*mapping->path != '/')
		return -ENOENT;
	/* A file that nothing maps is given up sooner than one that may yet be read. */
	while (modules->idle_count && object_descriptors_are_short())
		evict_oldest(modules, CLOCK_NEVER);
	for (;;) {
		int result = process_view_open_object(&modules->roots, mapper, mapping, object);
		if (result != -EMFILE || !evict_oldest(modules, CLOCK_NEVER))
			return result;
	}
}

/* Leaves `module` NULL for what is no ELF file. */
static int open_module(struct file_modules *modules, const struct capture_mapper *mapper,
		       const struct perf_mapping *mapping, struct file_module **module)
{
	struct object *object = NULL;
	int result = open_object(modules, mapper, mapping, &object);
	if (result == -ENOMEM)
		return result;
	bool is_memory = !strncmp(mapping->path, "/memfd:", strlen("/memfd:"));
	if (result == -ENOEXEC || (!object && is_memory && !mapping->build_id_size))
		return 0;
	if (!object)
		*module = find_module(modules, key_of(mapping, false), CLOCK_NEVER);
	if (!*module)
		*module = add_module(modules, mapper, mapping, object);
	if (!*module)
		return -ENOMEM;
	(*module)->lacked_descriptor = result == -EMFILE;
	return 0;
}

int file_modules_map(struct file_modules *modules, const struct capture_mapper *mapper,
		     const struct perf_mapping *mapping, struct capture_module **module,
		     uint64_t *bias)
{
	uint64_t time = mapping->preexisting || !mapper->time ? CLOCK_NEVER : mapper->time;
	struct file_module *found = find_module(modules, key_of(mapping, true), time);
	/* A program that is started again and again is nearly always in the same container. */
	bool needs_root = !found || (mapper->program && time >= found->root_due);
	uint64_t root = needs_root ? process_roots_add(&modules->roots, mapper->tid) : 0;
	if (found && needs_root)
		found->root_due = mapper->time + ROOT_INTERVAL;
	if (!found)
		TRY(open_module(modules, mapper, mapping, &found));
	if (!found)
		return 0;
	if (root)
		found->root = root;
	if (!found->mappings++) {
		modules->idle_count--;
		modules->idle_bytes -= found->idle_bytes;
	}

	/* The kernel reports the vdso's address as its offset, when it reports one. */
	uint64_t offset = is_vdso(mapping) ? 0 : mapping->offset;
	uint64_t offset_to_address = 0;
	if (found->shared.object)
		object_mapping_bias(found->shared.object, offset, mapping->size,
				    &offset_to_address);
	*bias = mapping->start - offset - offset_to_address;
	*module = &found->shared;
	return 0;
}

/* Estimates a module's memory. Its unwind tables are taken to be an eighth the size of its code. */
static size_t memory_of(const struct file_module *module)
{
	if (!module->finder)
		return 0;
	size_t bytes =
		function_finder_memory(module->finder) + rule_cache_memory(module->shared.rules);
	const struct object_segment *segments;
	for (size_t i = 0, count = object_segments(module->shared.object, &segments); i < count;
	     i++)
		bytes += segments[i].executable ? MIN(segments[i].file_size / 8, UINT32_MAX) : 0;
	return bytes;
}

void file_modules_unmap(struct file_modules *modules, struct capture_module *module)
{
	struct file_module *released = (struct file_module *)module;
	if (--released->mappings)
		return;
	released->idle_since = clock_now();
	released->idle_bytes = memory_of(released);
	modules->idle_count++;
	modules->idle_bytes += released->idle_bytes;
	while (modules->idle_count > FILE_MODULES_IDLE_MAX ||
	       (modules->idle_count > IDLE_MIN && modules->idle_bytes > IDLE_BYTES_MAX))
		evict_oldest(modules, CLOCK_NEVER);
}

void file_modules_poll(struct file_modules *modules, uint64_t now)
{
	if (now < IDLE_TIME_MAX || now - modules->last_poll < NS_PER_S)
		return;
	modules->last_poll = now;
	while (evict_oldest(modules, now - IDLE_TIME_MAX))
		continue;
	process_roots_forget(&modules->roots, now - IDLE_TIME_MAX);
}

static int load_names(struct file_modules *modules, struct file_module *module)
{
	struct object *object = module->shared.object;
	if (!function_finder_has_all_names(object)) {
		struct debug_search search = {
			.root = process_roots_path(&modules->roots, module->root),
			.checksum_max = CHECKSUM_BYTES_MAX};
		TRY(debug_file_find(&search, &module->shared.identity, object, &module->debug));
	}
	module->finder = function_finder_create(object, module->debug.object);
	return module->finder ? 0 : -ENOMEM;
}

static int note_unread(struct file_modules *modules, struct file_module *module,
		       struct error *error)
{
	if (module->noted || *module->path != '/')
		return 0;
	module->noted = true;
	return event_send_note(
		modules->sink, error, "%s",
		module->lacked_descriptor || module->shared.object
			? "The recorder ran out of file descriptors, so some code has no names and cut stacks; raise 'ulimit -n'."
			: "Some code was in a file that the recorder could not open, or that was gone by then, so its stacks may be cut; to name it, give --symfs or --debug-dir a folder with that file.");
}

int file_modules_frame(struct file_modules *modules, struct capture_module *module,
		       uint64_t address, struct error *error)
{
	struct file_module *file = (struct file_module *)module;
	if (!module->object)
		return note_unread(modules, file, error);
	TRY(capture_module_send_guesses(module, modules->sink, error));
	if (!file->finder && load_names(modules, file) < 0)
		return error_no_memory(error);
	TRY(function_finder_send(file->finder, module->identity.id, address, modules->sink, error));
	return object_was_lost(module->object) ? note_unread(modules, file, error) : 0;
}

void file_modules_end_segment(struct file_modules *modules)
{
	vector_for_each(module, &modules->all) {
		(*module)->noted = false;
		if ((*module)->finder)
			function_finder_restart((*module)->finder);
	}
}
