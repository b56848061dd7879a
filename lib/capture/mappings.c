#include "lib/capture/mappings.h"

#include "event/info.h"
#include "object/object.h"
#include "python/python.h"
#include "unwind/rule_cache.h"

enum {
	PAGE_SIZE_MIN = 4096,
	/* Memory that is still blank after so many looks is taken to be no copy. */
	COMPARISONS_MAX = 1024,
};

void capture_module_deinit(struct capture_module *module)
{
	rule_cache_destroy(TAKE(module->rules));
	python_runtime_destroy(TAKE(module->python));
}

int capture_module_send_guesses(struct capture_module *module, const struct event_sink *sink,
				struct error *error)
{
	if (!module->assumed_copies)
		return 0;
	struct event event = {.type = EVENT_TALLY,
			      .tally = {TALLY_GUESS_PREFIX "moved_text", module->assumed_copies}};
	module->assumed_copies = 0;
	return event_send(sink, &event, error);
}

static void forget_original(struct mapping *mapping)
{
	struct mapping *original = TAKE(mapping->original);
	if (original)
		proc_backing_drop(&original->backing);
}

static void release(struct proc_backing *backing)
{
	struct mapping *mapping = (struct mapping *)backing;
	forget_original(mapping);
	if (mapping->module)
		mapping->host->unmap(mapping->host->context, mapping->module);
	free(mapping);
}

static bool names_a_file(const char *path)
{
	return path[0] == '/' && path[1] != '/';
}

/* The part of `region` that is in the pages of the code of `original`. It may be empty. */
static struct proc_region overlap_with_code(struct proc_region region, struct mapping *original)
{
	struct object_extent code = object_code_extent(original->module->object);
	uint64_t start = (code.start + original->bias) / PAGE_SIZE_MIN * PAGE_SIZE_MIN;
	uint64_t end =
		(code.end + original->bias + PAGE_SIZE_MIN - 1) / PAGE_SIZE_MIN * PAGE_SIZE_MIN;
	return (struct proc_region){MAX(region.start, start), MIN(region.end, end),
				    &original->backing, 0};
}

/*
 * A copy is anonymous memory, or a file that is no use by itself: one on hugetlbfs, or a memfd. If
 * the code begins with the file's headers, then such a file has the original's build id.
 */
static bool may_be_copy(const struct capture_module *copy, const struct capture_module *original)
{
	if (copy == original || !original || !original->object)
		return false;
	const struct event_module *ours = &copy->identity, *theirs = &original->identity;
	if (!ours->build_id_size)
		return !copy->object;
	return ours->build_id_size == theirs->build_id_size &&
	       !memcmp(ours->build_id, theirs->build_id, ours->build_id_size) &&
	       (!copy->object ||
		object_info(copy->object)->size < object_info(original->object)->size);
}

/*
 * Finds the file whose code was where `region` is about to go. The region just before it counts
 * too, since a process that was already running shows only what is left of the file's mapping.
 */
static struct mapping *find_original(const struct proc_space *space, struct proc_region region)
{
	const struct capture_module *module = ((struct mapping *)region.backing)->module;
	const struct proc_region *at = proc_space_next(space, region.start ? region.start - 1 : 0);
	for (; at && at->start < region.end; at = proc_space_next(space, at->end)) {
		struct mapping *old = (struct mapping *)at->backing;
		struct mapping *original = old->original ? old->original : old;
		if (!may_be_copy(module, original->module))
			continue;
		struct proc_region overlap = overlap_with_code(region, original);
		if (overlap.start < overlap.end)
			return original;
	}
	return NULL;
}

/* A packed program, which has no sections, does unpack other code over its own. */
static bool is_never_replaced(const struct object *object)
{
	return object_is_program(object) && object_section(object, ".text");
}

/* `region` is one of the space's, and its mapping has an original. `in_use` may be 0. */
static void check_copy(struct proc_space *space, struct proc_region region, uint32_t tid,
		       uint64_t in_use)
{
	struct mapping *mapping = (struct mapping *)region.backing, *original = mapping->original;
	const struct capture_host *host = mapping->host;
	struct proc_region part = overlap_with_code(region, original);
	if (part.start >= part.end || (in_use && (in_use < part.start || in_use >= part.end)))
		return;
	struct capture_code code = {tid,    part.start,	      part.end,
				    in_use, original->module, original->bias};
	enum capture_likeness likeness =
		host->compare_code ? host->compare_code(host->context, &code) : LIKENESS_UNKNOWN;
	if (likeness == LIKENESS_BLANK && ++mapping->comparisons < COMPARISONS_MAX)
		return;
	bool is_assumed =
		likeness == LIKENESS_UNKNOWN && is_never_replaced(original->module->object);
	original->module->assumed_copies += is_assumed;
	if ((likeness != LIKENESS_SAME && !is_assumed) || proc_space_map(space, part) < 0)
		forget_original(mapping);
}

const struct mapping *mappings_resolve(struct proc_space *space, uint64_t address)
{
	const struct mapping *generated = (const struct mapping *)space->generated;
	const struct proc_region *region = proc_space_find(space, address);
	const struct mapping *mapping = (const struct mapping *)region->backing;
	if (mapping->original) {
		check_copy(space, *region, (generated ? generated : mapping)->pid, address);
		mapping = (const struct mapping *)proc_space_find(space, address)->backing;
	}
	return mapping->module ? mapping : generated;
}

/* Asks the host for the module. The caller gets one use of the new mapping. */
static int create(const struct capture_host *host, const struct capture_mapper *mapper,
		  const struct perf_mapping *mapped, struct mapping **created, struct error *error)
{
	AUTO_FREE struct mapping *mapping = malloc(sizeof(*mapping));
	if (!mapping)
		return error_no_memory(error);
	*mapping = (struct mapping){.backing = {1, release}, .host = host, .pid = mapper->pid};
	TRY(host->map(host->context, mapper, mapped, &mapping->module, &mapping->bias, error));
	*created = TAKE(mapping);
	return 0;
}

/* Takes the module of generated code from a new mapping, and leaves it with the space. */
static int move_module_to_space(struct proc_space *space, struct mapping *mapping)
{
	if (space->generated) {
		mapping->host->unmap(mapping->host->context, TAKE(mapping->module));
		return 0;
	}
	struct mapping *generated = malloc(sizeof(*generated));
	if (!generated)
		return -ENOMEM;
	*generated = (struct mapping){.backing = {1, release},
				      .host = mapping->host,
				      .module = TAKE(mapping->module),
				      .pid = mapping->pid};
	space->generated = &generated->backing;
	return 0;
}

static int place(struct proc_space *space, struct proc_region region, uint32_t tid)
{
	struct mapping *mapping = (struct mapping *)region.backing;
	struct capture_module *module = mapping->module;
	if (module->object && !module->rules) {
		module->is_interpreter = mapping->host->read_ranges && python_is_in(module->object);
		module->rules = rule_cache_create(module->object);
		if (!module->rules)
			return -ENOMEM;
	}
	mapping->original = find_original(space, region);
	if (mapping->original)
		mapping->original->backing.users++;
	if (module->identity.kind == MODULE_JIT)
		TRY(move_module_to_space(space, mapping));
	TRY(proc_space_map(space, region));
	if (mapping->original)
		check_copy(space, region, tid, 0);
	return 0;
}

int mappings_add(const struct capture_host *host, struct proc_process *process, uint32_t tid,
		 const struct perf_mapping *mapped, uint64_t time, struct error *error)
{
	uint64_t end = mapped->start + mapped->size;
	if (!mapped->executable || end <= mapped->start)
		return 0;
	struct capture_mapper mapper = {
		.pid = process->pid,
		.tid = tid,
		.image = process->image,
		.time = time,
		.program = !process->has_program && names_a_file(mapped->path),
	};
	process->has_program |= mapper.program;

	struct mapping *mapping;
	TRY(create(host, &mapper, mapped, &mapping, error));
	int result = place(&process->space,
			   (struct proc_region){mapped->start, end, &mapping->backing, 0}, tid);
	process->has_interpreter |= mapping->module && mapping->module->is_interpreter;
	proc_backing_drop(&mapping->backing);
	return result;
}

int mappings_inherit(const struct capture_host *host, const struct proc_process *parent,
		     const struct proc_thread *child, uint64_t time, struct error *error)
{
	if (!parent || !parent->space.generated)
		return 0;
	struct proc_process *process = child->process;
	struct capture_mapper mapper = {process->pid, child->tid, process->image, time, false};
	struct perf_mapping anonymous = {.path = "//anon", .executable = true};
	struct mapping *generated;
	TRY(create(host, &mapper, &anonymous, &generated, error));
	process->space.generated = &generated->backing;
	return 0;
}
