#include "symbol/code.h"

#include <gelf.h>
#include <inttypes.h>
#include <sys/auxv.h>

#include "lib/symbol/demangle.h"
#include "lib/symbol/files_of.h"
#include "object/slots.h"

struct module_code {
	const struct event_module *module;
	struct object *object;
	struct object *vdso; /* owned */
	struct function_finder *finder;
	uint64_t bias; /* what makes a recorded address the file's own */
	bool no_demangle;
	struct buffer slot_name;
};

void module_code_destroy(struct module_code *code)
{
	if (!code)
		return;
	function_finder_destroy(code->finder);
	object_destroy(code->vdso);
	buffer_deinit(&code->slot_name);
	free(code);
}

/* A separate debug file has the build id and the section headers, and none of the code. */
static bool has_code(const struct object *object)
{
	GElf_Shdr text;
	if (!object || !object_code_extent(object).end)
		return false;
	return !gelf_getshdr(object_section(object, ".text"), &text) || text.sh_type != SHT_NOBITS;
}

/* The vdso is in no file, but ours is the recorded one if this kernel is the same build. */
static int open_own_vdso(struct module_code *code)
{
	const Elf64_Ehdr *image = (const void *)getauxval(AT_SYSINFO_EHDR); /* NOLINT */
	if (!image)
		return 0;
	struct error ignored;
	size_t size = image->e_shoff + (size_t)image->e_shnum * image->e_shentsize;
	int result = object_open_memory(image, size, &code->vdso, &ignored);
	if (result < 0)
		return result == -ENOMEM ? result : 0;
	const uint8_t *build_id;
	size = object_build_id(code->vdso, &build_id);
	if (size && size == code->module->build_id_size &&
	    !memcmp(build_id, code->module->build_id, size))
		code->object = code->vdso;
	return 0;
}

static int find_object(struct module_code *code, struct module_files *files)
{
	TRY(module_files_search_for_code(files));
	if (has_code(files->own.object))
		code->object = files->own.object;
	else if (has_code(files->debug.object))
		code->object = files->debug.object;
	else if (code->module->kind == MODULE_VDSO)
		TRY(open_own_vdso(code));
	return 0;
}

static bool find_bias(struct module_code *code)
{
	GElf_Shdr text;
	if (code->module->kind == MODULE_KERNEL) {
		if (!gelf_getshdr(object_section(code->object, ".text"), &text))
			return false;
		code->bias = text.sh_addr;
	} else if (code->module->flags & MODULE_FILE_OFFSETS) {
		const struct object_segment *segment =
			object_segment_at(code->object, object_code_extent(code->object).start);
		if (!segment)
			return false;
		code->bias = segment->address - segment->offset;
	}
	return true;
}

int module_code_open(struct symbolizer *symbolizer, uint32_t module, struct module_code **code,
		     enum code_status *status)
{
	struct module_files *files = symbolizer_files_of(symbolizer, module);
	enum module_kind kind = files ? files->module->kind : MODULE_UNKNOWN;
	*status = kind == MODULE_JIT	  ? CODE_GENERATED
		  : kind == MODULE_KERNEL ? CODE_IN_KERNEL
					  : CODE_NO_IDENTITY;
	if (kind == MODULE_JIT || kind == MODULE_UNKNOWN ||
	    files->module->flags & MODULE_NAMES_FINAL || !debug_file_can_identify(files->module))
		return 0;
	CLEANUP(module_code_destroyp) struct module_code *opened = calloc(1, sizeof(*opened));
	if (!opened)
		return -ENOMEM;
	opened->module = files->module;
	opened->no_demangle = !symbolizer_demangles(symbolizer);
	TRY(find_object(opened, files));
	if (kind != MODULE_KERNEL)
		*status = files->own.mismatch ? CODE_OTHER_BUILD : CODE_NO_FILE;
	if (!opened->object || !find_bias(opened))
		return 0;
	opened->finder = function_finder_create(opened->object, files->debug.object);
	if (!opened->finder)
		return -ENOMEM;
	*status = CODE_FOUND;
	*code = TAKE(opened);
	return 0;
}

uint16_t module_code_machine(const struct module_code *code)
{
	return object_info(code->object)->machine;
}

int module_code_extent(struct module_code *code, uint64_t address, struct object_extent *extent)
{
	struct event_symbol symbol;
	int found = function_finder_find(code->finder, address + code->bias, &symbol);
	*extent = (struct object_extent){0};
	if (found > 0)
		*extent = (struct object_extent){symbol.start - code->bias,
						 symbol.start - code->bias + symbol.size};
	return MIN(found, 0);
}

int module_code_read(struct module_code *code, struct object_extent extent, struct buffer *bytes)
{
	buffer_clear(bytes);
	uint8_t *room = buffer_room(bytes, extent.end - extent.start);
	if (!room)
		return -ENOMEM;
	size_t size = object_read(code->object, extent.start + code->bias, room,
				  extent.end - extent.start);
	/* What was read after the file was rewritten would be another build's. */
	bytes->size = code->object != code->vdso && object_has_changed(code->object) ? 0 : size;
	return 0;
}

static void add_symbol_name(const struct module_code *code, const char *raw, struct buffer *out)
{
	CLEANUP(buffer_deinit) struct buffer name = {0};
	buffer_add_text(out, !code->no_demangle && demangle(raw, &name) ? buffer_text(&name) : raw);
	out->failed |= name.failed;
}

int module_code_add_name(struct module_code *code, uint64_t address, struct buffer *out)
{
	struct event_symbol symbol;
	int found = function_finder_find(code->finder, address + code->bias, &symbol);
	if (found <= 0)
		return found;
	uint64_t start = symbol.start - code->bias;
	if (*symbol.name)
		add_symbol_name(code, symbol.name, out);
	else
		buffer_printf(out, "%s+0x%" PRIx64, basename(code->module->path), start);
	if (address != start)
		buffer_printf(out, "+0x%" PRIx64, address - start);
	return buffer_status(out);
}

int module_code_add_slot_name(struct module_code *code, uint64_t address, struct buffer *out)
{
	uint64_t target = object_follow_slot(code->object, address + code->bias, &code->slot_name);
	if (target)
		return module_code_add_name(code, target - code->bias, out);
	if (code->slot_name.size)
		add_symbol_name(code, buffer_text(&code->slot_name), out);
	return buffer_status(&code->slot_name) ?: buffer_status(out);
}
