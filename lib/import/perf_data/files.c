#include "lib/import/perf_data/files.h"

#include <sys/auxv.h>
#include <sys/stat.h>

#include "event/texts.h"
#include "object/functions.h"

struct mapped_file {
	struct capture_module shared; /* must be first: pointers to it are cast to this struct */
	struct header_build_id recorded_id;
	struct found_file own;
	struct found_file debug;
	struct function_finder *functions;
	bool in_doubt; /* it has no recorded build id, and shows signs of being another file */
	bool noted;
	bool noted_loss;
	char path[];
};

static bool is_vdso(const char *path)
{
	return !strncmp(path, "[vdso", strlen("[vdso"));
}

static int open_own_vdso(const struct finder *finder, const struct perf_mapping *mapping,
			 struct mapped_file *file)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	const Elf64_Ehdr *image = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);
	if (!image || mapping->start <= UINT32_MAX)
		return 0;
	CLEANUP(object_destroyp) struct object *object = NULL;
	struct error ignored;
	size_t size = image->e_shoff + (size_t)image->e_shnum * image->e_shentsize;
	int opened = object_open_memory(image, size, &object, &ignored);
	if (opened < 0)
		return opened == -ENOMEM ? opened : 0;
	const struct header_build_id *wanted = &file->recorded_id;
	const uint8_t *build_id;
	if (wanted->size ? object_build_id(object, &build_id) == wanted->size &&
				   !memcmp(build_id, wanted->bytes, wanted->size)
			 : finder_is_local(finder))
		file->own.object = TAKE(object);
	return 0;
}

/*
 * Opens a file for which no build id was recorded. The pipe form has none, and the file form has
 * them only for files that held the innermost frame of some sample.
 */
static int open_by_path(const struct finder *finder, const struct perf_mapping *mapping,
			struct mapped_file *file)
{
	const char *root = finder->search.root;
	char path[PATH_MAX];
	if (*file->path != '/' ||
	    snprintf(path, sizeof(path), "%s%s", root ? root : "", file->path) >= PATH_MAX)
		return 0;
	int fd = object_open_descriptor(path);
	file->own.lacked_descriptor = fd == -EMFILE || fd == -ENFILE;
	if (fd < 0)
		return 0;
	struct stat status;
	time_t written = finder->header->written;
	file->in_doubt = !root && (fstat(fd, &status) < 0 || !finder_is_local(finder) ||
				   (uint32_t)status.st_ino != (uint32_t)mapping->inode ||
				   (written && status.st_mtime > written));
	struct error ignored;
	int opened = object_open_fd_at(fd, path, &file->own.object, &ignored);
	return opened == -ENOMEM || opened == -ENOEXEC ? opened : 0;
}

/* Returns -ENOEXEC if the file exists but is not an ELF file. */
static int open_file(const struct finder *finder, const struct perf_mapping *mapping,
		     struct mapped_file *file)
{
	const struct event_module *identity = &file->shared.identity;
	if (is_vdso(file->path)) {
		TRY(open_own_vdso(finder, mapping, file));
		return finder_try_cache(identity, "vdso", &file->own);
	}
	if (!identity->build_id_size)
		return open_by_path(finder, mapping, file);
	TRY(debug_file_find_module(&finder->search, identity, &file->own));
	return finder_try_cache(identity, "elf", &file->own);
}

static void identify(struct mapped_file *file, const struct capture_mapper *mapper)
{
	struct event_module *identity = &file->shared.identity;
	struct object *object = file->shared.object = file->own.object;
	bool is_program = object ? object_is_program(object) : mapper->program;
	identity->kind = is_program ? MODULE_PROGRAM : MODULE_LIBRARY;
	if (is_vdso(file->path))
		identity->kind = MODULE_VDSO;
	if (!object) {
		identity->flags = MODULE_FILE_OFFSETS;
		return;
	}
	identity->build_id_size = (uint32_t)object_build_id(object, &identity->build_id);
	if (!identity->build_id_size)
		identity->instance = debug_file_fingerprint(object);
}

static int add_file(struct files *files, const struct finder *finder,
		    const struct capture_mapper *mapper, const struct perf_mapping *mapping,
		    struct header_build_id build_id)
{
	size_t length = strlen(mapping->path);
	struct mapped_file *file = calloc(1, sizeof(*file) + length + 1);
	if (!file || vector_append(&files->all, file) < 0) {
		free(file);
		return -ENOMEM;
	}
	memcpy(file->path, mapping->path, length);
	file->recorded_id = build_id;
	file->shared.identity = (struct event_module){
		.path = file->path,
		.build_id = file->recorded_id.bytes,
		.build_id_size = build_id.size,
	};
	int opened = open_file(finder, mapping, file);
	if (opened == -ENOMEM)
		return opened;
	/* Some JIT compilers keep code in a memfd, to map it once writable and once executable. */
	bool in_memory = !strncmp(file->path, "/memfd:", strlen("/memfd:")) && !build_id.size;
	if (opened == -ENOEXEC || in_memory)
		file->shared.identity.kind = MODULE_JIT;
	else
		identify(file, mapper);
	return 0;
}

int files_map(struct files *files, const struct finder *finder, const struct capture_mapper *mapper,
	      const struct perf_mapping *mapping, struct capture_module **module, uint64_t *bias)
{
	struct header_build_id build_id = finder_build_id(finder, mapping, mapping->path);
	bool vdso = is_vdso(mapping->path);
	uint64_t key = hash_pair(hash_bytes(mapping->path, strlen(mapping->path)),
				 hash_bytes(build_id.bytes, build_id.size));
	key = hash_pair(key, vdso ? mapping->start <= UINT32_MAX : mapping->inode);
	const uint32_t *known = id_map_find(&files->by_key, key);
	uint32_t index = known ? *known : (uint32_t)files->all.count;
	if (!known) {
		TRY(add_file(files, finder, mapper, mapping, build_id));
		TRY(id_map_set(&files->by_key, key, index));
	}
	struct capture_module *found = &files->all.items[index]->shared;
	if (found->identity.kind == MODULE_JIT)
		return 0;
	uint64_t offset = vdso ? 0 : mapping->offset;
	uint64_t to_address = 0;
	if (found->object)
		object_mapping_bias(found->object, offset, mapping->size, &to_address);
	*bias = mapping->start - offset - to_address;
	*module = found;
	return 0;
}

static int note_no_descriptors(const struct finder *finder, struct error *error)
{
	return event_send_note(
		finder->sink, error,
		"Not every file could be kept open, so some code has no names and its stacks may be cut; raise `ulimit -n`.");
}

static int note_once(const struct finder *finder, struct mapped_file *file, struct error *error)
{
	if (file->noted || *file->path != '/')
		return 0;
	file->noted = true;
	if (!file->own.object && file->own.lacked_descriptor)
		return note_no_descriptors(finder, error);
	if (!file->own.object)
		return event_send_note(
			finder->sink, error,
			"%s was not found as the build that perf recorded, so its code has no names and its stacks may be cut; give --symfs or --debug-dir a folder with it.",
			basename(file->path));
	if (file->in_doubt)
		return event_send_note(
			finder->sink, error,
			"The perf.data has no build id for %s, and the file here may not be the one that ran; record with: perf record --buildid-mmap",
			basename(file->path));
	return 0;
}

int files_name(const struct finder *finder, struct capture_module *module, uint64_t address,
	       struct error *error)
{
	struct mapped_file *file = (struct mapped_file *)module;
	struct object *object = module->object;
	TRY(note_once(finder, file, error));
	if (!object)
		return 0;
	TRY(capture_module_send_guesses(module, finder->sink, error));
	if (!file->functions) {
		if (!function_finder_has_all_names(object)) {
			TRY(debug_file_find(&finder->search, &module->identity, object,
					    &file->debug));
			TRY(finder_try_cache(&module->identity, "debug", &file->debug));
		}
		file->functions = function_finder_create(object, file->debug.object);
		if (!file->functions)
			return error_no_memory(error);
	}
	TRY(function_finder_send(file->functions, module->identity.id, address, finder->sink,
				 error));
	if (file->noted_loss || !object_was_lost(object))
		return 0;
	file->noted_loss = true;
	return note_no_descriptors(finder, error);
}

void files_deinit(struct files *files)
{
	vector_for_each(file, &files->all) {
		function_finder_destroy((*file)->functions);
		found_file_deinit(&(*file)->debug);
		capture_module_deinit(&(*file)->shared);
		found_file_deinit(&(*file)->own);
		free(*file);
	}
	vector_deinit(&files->all);
	id_map_deinit(&files->by_key);
}
