#include "lib/import/perf_data/modules.h"

#include "jit/paths.h"

void modules_deinit(struct modules *modules)
{
	files_deinit(&modules->files);
	generated_deinit(&modules->generated);
	recorded_kernel_deinit(&modules->kernel);
}

static int map(void *context, const struct capture_mapper *mapper,
	       const struct perf_mapping *mapping, struct capture_module **module, uint64_t *bias,
	       struct error *error UNUSED)
{
	struct modules *modules = context;
	*module = NULL;
	*bias = 0;
	if (!jit_is_code_path(mapping->path))
		TRY(files_map(&modules->files, &modules->finder, mapper, mapping, module, bias));
	return *module ? 0 : generated_map(&modules->generated, mapper, mapping, module);
}

/* An import has a single segment and keeps every module, so these two have nothing to do. */
static void unmap(void *context UNUSED, struct capture_module *module UNUSED)
{
}

static int segment(void *context UNUSED, struct error *error UNUSED)
{
	return 0;
}

static int locate_kernel(void *context, uint64_t address, struct capture_kernel_place *place,
			 struct error *error)
{
	struct modules *modules = context;
	return recorded_kernel_locate(&modules->kernel, &modules->finder, address, place, error);
}

static int frame(void *context, struct capture_module *module, uint64_t address,
		 struct error *error)
{
	struct modules *modules = context;
	if (module->identity.kind == MODULE_KERNEL)
		return recorded_kernel_name(&modules->kernel, &modules->finder, module, address,
					    error);
	if (module->identity.kind == MODULE_JIT)
		return generated_record(module, address);
	return files_name(&modules->finder, module, address, error);
}

struct capture_host modules_host(struct modules *modules)
{
	return (struct capture_host){map, unmap, locate_kernel, frame, segment, .context = modules};
}
