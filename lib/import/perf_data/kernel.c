#include "lib/import/perf_data/kernel.h"

#include <gelf.h>

#include "base/file.h"
#include "base/text_line.h"
#include "event/texts.h"
#include "object/kernel_layout.h"

enum {
	PART_SIZE_MAX = 96 << 20,
	PARTS_MAX = 4096,
	LISTING_SIZE_MAX = 256 << 20,
	FUNCTION_SIZE_MAX = 256 << 10,
};

struct recorded_part {
	struct capture_module shared; /* must be first: pointers to it are cast to this struct */
	struct kernel_part place;     /* as recorded */
	struct header_build_id build_id;
	uint64_t named_start; /* its start in the symbols that name it; 0 if none were found */
	struct id_map sent;
	char path[sizeof(((struct kernel_part *)0)->name) + 2];
};

/* "/lib/modules/6.1/snd-hda.ko.xz" and "[snd_hda]" are both snd_hda. */
static void name_module(struct kernel_part *place, const char *path)
{
	const char *name = *path == '[' ? path + 1 : basename(path);
	(void)snprintf(place->name, sizeof(place->name), "%.*s", (int)strcspn(name, ".]"), name);
	for (char *dash; (dash = strchr(place->name, '-'));)
		*dash = '_';
}

int recorded_kernel_map(struct recorded_kernel *kernel, const struct finder *finder,
			const struct perf_mapping *mapping)
{
	const char *path = mapping->path;
	bool is_image = !strncmp(path, HEADER_KERNEL_PATH, strlen(HEADER_KERNEL_PATH));
	/* For the image, the offset is the anchor's address. It is 0 under kptr_restrict. */
	uint64_t start = is_image ? mapping->offset : mapping->start;
	if (!start || kernel->parts.count == PARTS_MAX || (is_image && kernel->image) ||
	    (*path != '[' && *path != '/'))
		return 0;
	struct recorded_part *part = calloc(1, sizeof(*part));
	if (!part || vector_append(&kernel->parts, part) < 0) {
		free(part);
		return -ENOMEM;
	}
	part->place = (struct kernel_part){"kernel", start, MIN(mapping->size, PART_SIZE_MAX)};
	if (is_image) {
		kernel->image = part;
		(void)snprintf(kernel->anchor, sizeof(kernel->anchor), "%s",
			       path + strlen(HEADER_KERNEL_PATH));
	} else {
		name_module(&part->place, path);
	}
	(void)snprintf(part->path, sizeof(part->path), "[%s]", part->place.name);
	part->build_id = finder_build_id(finder, mapping, is_image ? HEADER_KERNEL_PATH : path);
	part->shared.identity = (struct event_module){
		.kind = MODULE_KERNEL,
		.path = part->path,
		.build_id = part->build_id.bytes,
		.build_id_size = part->build_id.size,
	};
	return 0;
}

static bool runs_here(const struct recorded_part *part, const char *module)
{
	uint8_t here[EVENT_BUILD_ID_MAX] = {0};
	uint32_t size = kernel_layout_build_id(module, here);
	return size && size <= part->build_id.size &&
	       !memcmp(here, part->build_id.bytes, part->build_id.size);
}

/* Moves the image's start to _stext, where offsets count from. On arm64 the anchor is before it. */
static void move_to_text(struct recorded_part *image, uint64_t anchor, uint64_t text)
{
	uint64_t distance = MIN(text - anchor, image->place.size);
	image->place.start += distance;
	image->place.size -= distance;
	image->named_start = text;
}

static uint64_t find_anchor(const struct recorded_kernel *kernel, struct cursor text)
{
	char ending[sizeof(kernel->anchor) + 1];
	(void)snprintf(ending, sizeof(ending), " %s", kernel->anchor);
	for (struct cursor line; text_line_next(&text, &line);)
		if (text_line_ends_with(line, ending))
			return text_line_hex(&line);
	return 0;
}

static int try_kallsyms(struct recorded_kernel *kernel, const char *path)
{
	CLEANUP(buffer_deinit) struct buffer text = {0};
	int result = file_read(path, LISTING_SIZE_MAX, &text);
	uint64_t anchor = result < 0 ? 0 : find_anchor(kernel, cursor_over(text.bytes, text.size));
	if (!anchor)
		return result == -ENOMEM ? result : 0;
	size_t taken;
	kallsyms_deinit(&kernel->symbols);
	TRY(kallsyms_add(&kernel->symbols, (const char *)text.bytes, text.size, &taken));
	kallsyms_finish(&kernel->symbols);
	if (kernel->symbols.text_start >= anchor)
		move_to_text(kernel->image, anchor, kernel->symbols.text_start);
	return 0;
}

static int try_vmlinux(struct recorded_kernel *kernel, const struct finder *finder)
{
	const struct event_module *identity = &kernel->image->shared.identity;
	TRY(debug_file_find(&finder->search, identity, NULL, &kernel->vmlinux));
	TRY(finder_try_cache(identity, "elf", &kernel->vmlinux));
	struct object *object = kernel->vmlinux.object;
	GElf_Shdr text;
	GElf_Shdr head;
	if (!object || !gelf_getshdr(object_section(object, ".text"), &text))
		return 0;
	bool from_head = !strcmp(kernel->anchor, "_text") &&
			 gelf_getshdr(object_section(object, ".head.text"), &head) &&
			 head.sh_addr < text.sh_addr;
	move_to_text(kernel->image, from_head ? head.sh_addr : text.sh_addr, text.sh_addr);
	kernel->functions = function_finder_create(object, NULL);
	return kernel->functions ? 0 : -ENOMEM;
}

/* Matches recorded modules with loaded ones: by build id, or if none was recorded, by address. */
static int find_loaded_modules(struct recorded_kernel *kernel)
{
	CLEANUP(buffer_deinit) struct buffer list = {0};
	int result = file_read("/proc/modules", LISTING_SIZE_MAX, &list);
	if (result < 0)
		return result == -ENOMEM ? result : 0;
	struct cursor text = cursor_over(list.bytes, list.size);
	for (struct kernel_part here; kernel_layout_next_module(&text, &here);) {
		vector_for_each(each, &kernel->parts) {
			struct recorded_part *part = *each;
			if (part != kernel->image && !strcmp(part->place.name, here.name) &&
			    (part->build_id.size ? runs_here(part, here.name)
						 : part->place.start == here.start))
				part->named_start = here.start;
		}
	}
	return 0;
}

static int find_symbols(struct recorded_kernel *kernel, const struct finder *finder)
{
	struct recorded_part *image = kernel->image;
	kernel->searched = true;
	if (!image->build_id.size)
		return 0;
	if (runs_here(image, NULL))
		TRY(try_kallsyms(kernel, "/proc/kallsyms"));
	if (image->named_start)
		return find_loaded_modules(kernel);
	char path[PATH_MAX];
	if (finder_cache_path(&image->shared.identity, "kallsyms", path))
		TRY(try_kallsyms(kernel, path));
	return image->named_start ? 0 : try_vmlinux(kernel, finder);
}

static const char *why_nameless(const struct recorded_part *image)
{
	if (!image)
		return "Kernel functions are shown as [kernel], because the kernel's addresses were hidden from perf; record as root with kernel.kptr_restrict at 0 or 1.";
	if (!image->build_id.size)
		return "Kernel functions have no names, because the perf.data does not say which build the kernel was; record with: perf record --buildid-mmap";
	return "Kernel functions have no names; read the perf.data as root under the kernel that it was recorded on, or give --debug-dir a folder with that vmlinux.";
}

int recorded_kernel_locate(struct recorded_kernel *kernel, const struct finder *finder,
			   uint64_t address, struct capture_kernel_place *place,
			   struct error *error)
{
	if (kernel->image && !kernel->searched)
		TRY(find_symbols(kernel, finder));
	struct recorded_part *nearest = NULL;
	vector_for_each(part, &kernel->parts)
		if (address - (*part)->place.start < (*part)->place.size &&
		    (!nearest || (*part)->place.start > nearest->place.start))
			nearest = *part;
	/*
	 * With neither symbols nor a build id, an offset could never be named. It is left out, as
	 * it would only make equal stacks look different.
	 */
	if (nearest && (nearest->named_start || nearest->build_id.size))
		*place = (struct capture_kernel_place){&nearest->shared,
						       address - nearest->place.start};
	if (kernel->noted || (kernel->image && kernel->image->named_start))
		return 0;
	kernel->noted = true;
	return event_send_note(finder->sink, error, "%s", why_nameless(kernel->image));
}

static int find_function(struct recorded_kernel *kernel, uint64_t address,
			 struct event_symbol *symbol)
{
	if (kernel->functions)
		return function_finder_find(kernel->functions, address, symbol);
	struct kallsyms_function function;
	if (!kallsyms_find(&kernel->symbols, address, &function) ||
	    address - function.start > FUNCTION_SIZE_MAX)
		return 0;
	symbol->name = function.name;
	symbol->start = function.start;
	symbol->size = function.size ? function.size : address - function.start + 1;
	return 1;
}

int recorded_kernel_name(struct recorded_kernel *kernel, const struct finder *finder,
			 struct capture_module *module, uint64_t address, struct error *error)
{
	struct recorded_part *part = (struct recorded_part *)module;
	struct event event = {.type = EVENT_SYMBOL};
	struct event_symbol *symbol = &event.symbol;
	int found =
		part->named_start ? find_function(kernel, part->named_start + address, symbol) : 0;
	if (found <= 0 || symbol->start < part->named_start)
		return MIN(found, 0);
	symbol->module = module->identity.id;
	symbol->start -= part->named_start;
	uint64_t extent = hash_pair(symbol->start, symbol->size);
	if (id_map_find(&part->sent, extent))
		return 0;
	TRY(id_map_set(&part->sent, extent, 0));
	return event_send(finder->sink, &event, error);
}

void recorded_kernel_deinit(struct recorded_kernel *kernel)
{
	vector_for_each(part, &kernel->parts) {
		id_map_deinit(&(*part)->sent);
		free(*part);
	}
	vector_deinit(&kernel->parts);
	kallsyms_deinit(&kernel->symbols);
	function_finder_destroy(kernel->functions);
	found_file_deinit(&kernel->vmlinux);
}
