#include "lib/capture/mappings.h"

#include "event/info.h"
#include "object/object.h"
#include "unwind/rule_cache.h"

enum {
	PAGE_SIZE_MIN = 4096,
	/* Memory that is still blank after so many looks is taken to be no copy. */
	COMPARISONS_MAX = 1024,
};

void capture_module_deinit(struct capture_module *module)
{
	rule_cache_destroy(TAKE(module->rules));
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
				    &original->backing};
}

/*
 * A copy is anonymous memory, or a file that is no use by itself: one on hugetlbfs, or a memfd. If
 * the code begins with the file's headers, then such a file has the original's build id.
 */
static bool may_be_copy(const struct capture_module *copy, const struct capture_module *original)
{
	const struct event_module *ours = &copy->identity, *theirs = &original->identity;
	if (copy == original || !original->object)
		return false;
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
	size_t at = proc_space_first_ending_after(space, region.start ? region.start - 1 : 0);
	for (; at < space->regions.count && space->regions.items[at].start < region.end; at++) {
		struct mapping *old = (struct mapping *)space->regions.items[at].backing;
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

const struct mapping *mappings_check_copy(struct proc_space *space, uint64_t address)
{
	const struct proc_region *region = proc_space_find(space, address);
	check_copy(space, *region, ((const struct mapping *)region->backing)->pid, address);
	return (const struct mapping *)proc_space_find(space, address)->backing;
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

	AUTO_FREE struct mapping *mapping = malloc(sizeof(*mapping));
	if (!mapping)
		return error_no_memory(error);
	*mapping = (struct mapping){.backing.release = release, .host = host, .pid = process->pid};
	TRY(host->map(host->context, &mapper, mapped, &mapping->module, &mapping->bias, error));
	struct capture_module *module = mapping->module;
	if (module->object && !module->rules)
		module->rules = rule_cache_create(module->object);
	struct proc_region region = {mapped->start, end, &mapping->backing};
	struct mapping *original = find_original(&process->space, region);
	if (original)
		original->backing.users++;
	TAKE(mapping)->original = original;
	int result = module->object && !module->rules ? -ENOMEM
						      : proc_space_map(&process->space, region);
	if (result < 0)
		release(region.backing);
	else if (original)
		check_copy(&process->space, region, tid, 0);
	return result;
}

int mappings_inherit(const struct capture_host *host, const struct proc_thread *child,
		     uint64_t time, struct error *error)
{
	const struct proc_space *space = &child->process->space;
	for (size_t at = 0; at < space->regions.count; at++) {
		const struct proc_region *region = &space->regions.items[at];
		if (((const struct mapping *)region->backing)->module->identity.kind != MODULE_JIT)
			continue;
		struct perf_mapping again = {
			.start = region->start,
			.size = region->end - region->start,
			.offset = region->start,
			.path = "//anon",
			.executable = true,
		};
		TRY(mappings_add(host, child->process, child->tid, &again, time, error));
	}
	return 0;
}
