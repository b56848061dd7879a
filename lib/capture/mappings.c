#include "lib/capture/mappings.h"

#include "unwind/rule_cache.h"

void capture_module_deinit(struct capture_module *module)
{
	rule_cache_destroy(TAKE(module->rules));
}

static void release(struct proc_backing *backing)
{
	struct mapping *mapping = (struct mapping *)backing;
	mapping->host->unmap(mapping->host->context, mapping->module);
	free(mapping);
}

static bool names_a_file(const char *path)
{
	return path[0] == '/' && path[1] != '/';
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
	*mapping = (struct mapping){.backing.release = release, .host = host};
	TRY(host->map(host->context, &mapper, mapped, &mapping->module, &mapping->bias, error));
	struct capture_module *module = mapping->module;
	if (module->object && !module->rules)
		module->rules = rule_cache_create(module->object);
	struct proc_region region = {mapped->start, end, &TAKE(mapping)->backing};
	int result = module->object && !module->rules ? -ENOMEM
						      : proc_space_map(&process->space, region);
	if (result < 0)
		release(region.backing);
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
