#include "record/names/names.h"

#include "base/clock.h"
#include "jit/paths.h"
#include "record/names/file_modules.h"
#include "record/names/jit_modules.h"
#include "record/names/kernel_modules.h"
#include "record/names/moved_text.h"

struct names {
	struct file_modules files;
	struct jit_modules jit;
	struct kernel_modules kernel;
	struct moved_text_maps maps;
};

struct names *names_create(const struct event_sink *sink)
{
	struct names *names = calloc(1, sizeof(*names));
	if (names)
		names->files.sink = names->jit.sink = names->kernel.sink = sink;
	return names;
}

void names_destroy(struct names *names)
{
	if (!names)
		return;
	file_modules_deinit(&names->files);
	jit_modules_deinit(&names->jit);
	kernel_modules_deinit(&names->kernel);
	moved_text_maps_deinit(&names->maps);
	free(names);
}

static int map(void *context, const struct capture_mapper *mapper,
	       const struct perf_mapping *mapping, struct capture_module **module, uint64_t *bias,
	       struct error *error)
{
	struct names *names = context;
	*module = NULL;
	*bias = 0;
	int result = 0;
	if (mapping->preexisting)
		result = moved_text_map(&names->maps, &names->files, mapper, mapping, module, bias);
	if (!result && !*module && !jit_is_code_path(mapping->path))
		result = file_modules_map(&names->files, mapper, mapping, module, bias);
	/* Some compilers keep their code in a file, so as to map it twice. */
	if (!result && !*module)
		result = jit_modules_map(&names->jit, mapper, mapping, module);
	return result < 0 ? error_no_memory(error) : 0;
}

static void unmap(void *context, struct capture_module *module)
{
	struct names *names = context;
	if (module->identity.kind == MODULE_JIT)
		jit_modules_unmap(&names->jit, module);
	else
		file_modules_unmap(&names->files, module);
}

static int locate_kernel(void *context, uint64_t address, struct capture_kernel_place *place,
			 struct error *error)
{
	struct names *names = context;
	return kernel_modules_locate(&names->kernel, address, place, error);
}

static int name_kernel(void *context, uint64_t address, const char **name, struct error *error)
{
	struct names *names = context;
	return kernel_modules_name(&names->kernel, address, name, error);
}

static int frame(void *context, struct capture_module *module, uint64_t address,
		 struct error *error)
{
	struct names *names = context;
	switch (module->identity.kind) {
	case MODULE_KERNEL:
		return kernel_modules_frame(&names->kernel, module, address, error);
	case MODULE_JIT:
		return jit_modules_frame(module, address) < 0 ? error_no_memory(error) : 0;
	case MODULE_UNKNOWN:
		return 0;
	default:
		return file_modules_frame(&names->files, module, address, error);
	}
}

static int end_segment(struct names *names, bool is_last, struct error *error)
{
	file_modules_end_segment(&names->files);
	TRY(jit_modules_end_segment(&names->jit, is_last, error));
	return kernel_modules_end_segment(&names->kernel, error);
}

static int segment(void *context, struct error *error)
{
	return end_segment(context, false, error);
}

struct capture_host names_host(struct names *names)
{
	return (struct capture_host){
		.map = map,
		.unmap = unmap,
		.locate_kernel = locate_kernel,
		.name_kernel = name_kernel,
		.frame = frame,
		.segment = segment,
		.map_stack = process_view_map_stack,
		.read_memory = process_view_read_memory,
		.list_code = process_view_list_code,
		.compare_code = moved_text_compare,
		.now = clock_now,
		.context = names,
	};
}

int names_poll(struct names *names, uint64_t now, struct error *error)
{
	moved_text_maps_deinit(&names->maps);
	file_modules_poll(&names->files, now);
	TRY(jit_modules_poll(&names->jit, now, error));
	return kernel_modules_poll(&names->kernel, now, error);
}

uint64_t names_module_count(const struct names *names)
{
	return names->files.added + names->jit.added;
}

int names_finish(struct names *names, struct error *error)
{
	return end_segment(names, true, error);
}

struct jit_modules names_take_jit(struct names *names)
{
	struct jit_modules taken = names->jit;
	names->jit = (struct jit_modules){0};
	return taken;
}
