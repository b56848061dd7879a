#include "lib/import/perf_data/modules.h"

#include "jit/paths.h"
#include "lib/import/perf_data/files.h"
#include "lib/import/perf_data/generated.h"
#include "lib/import/perf_data/kernel.h"

enum {
	CHECKSUM_BYTES_MAX = 1 << 30
};

struct modules {
	struct finder finder;
	struct files files;
	struct generated generated;
	struct recorded_kernel kernel;
};

struct modules *modules_create(const struct perf_header *header,
			       const struct import_options *options, const struct event_sink *sink)
{
	struct modules *modules = calloc(1, sizeof(*modules));
	if (modules)
		modules->finder = (struct finder){
			.header = header,
			.search = {options->symfs, options->debug_dirs, options->debug_dir_count,
				   CHECKSUM_BYTES_MAX},
			.sink = sink,
		};
	return modules;
}

void modules_destroy(struct modules *modules)
{
	if (!modules)
		return;
	files_deinit(&modules->files);
	generated_deinit(&modules->generated);
	recorded_kernel_deinit(&modules->kernel);
	free(modules);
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

int modules_map_kernel(struct modules *modules, const struct perf_mapping *mapping)
{
	return recorded_kernel_map(&modules->kernel, &modules->finder, mapping);
}

int modules_finish(struct modules *modules, struct error *error)
{
	return generated_name(&modules->generated, &modules->finder, error);
}
