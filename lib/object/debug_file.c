#include "object/debug_file.h"

#include <dirent.h>
#include <gelf.h>
#include <limits.h>
#include <stdarg.h>
#include <zlib.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/cursor.h"
#include "base/text.h"
#include "object/functions.h"

#define SYSTEM_FOLDER "/usr/lib/debug"

enum {
	BLOCK_SIZE = 64 << 10,
	FINGERPRINT_BLOCKS_MAX = 256,
	FOLDER_ENTRIES_MAX = 4096, /* that are tried whatever their names */
};

/* One search: what is looked for, and the best file that has been found so far. */
struct attempt {
	const struct debug_search *search;
	const uint8_t *build_id;
	size_t build_id_size;
	uint64_t fingerprint; /* with no build id, for the module's own file */
	uint64_t fingerprint_mask;
	const char *path; /* the module's, or only its last part if the rest is not to be used */
	bool in_place;	  /* the module's own folder under the root is searched */
	char link[NAME_MAX + 1];
	uint32_t checksum; /* with no build id, for the linked file */
	bool wants_debug;
	bool done;
	int result;
	struct found_file *found;
};

void found_file_deinit(struct found_file *file)
{
	object_destroy(file->object);
	free(file->path);
	free(file->mismatch);
	*file = (struct found_file){0};
}

bool debug_file_has_dwarf(const struct object *object)
{
	GElf_Shdr header;
	return (gelf_getshdr(object_section(object, ".debug_info"), &header) ||
		gelf_getshdr(object_section(object, ".zdebug_info"), &header)) &&
	       header.sh_type != SHT_NOBITS;
}

uint64_t debug_file_fingerprint(const struct object *object)
{
	/* The file's header changes when it is stripped, and may be in an executable segment. */
	const uint64_t header_size = sizeof(Elf64_Ehdr);
	uint8_t block[BLOCK_SIZE];
	uint64_t hash = object_entry(object);
	size_t blocks = 0;
	const struct object_segment *segments;
	for (size_t i = 0, count = object_segments(object, &segments); i < count; i++) {
		uint64_t size = segments[i].executable ? segments[i].file_size : 0;
		/* Of a huge segment, only evenly spaced blocks are hashed. */
		uint64_t step = MAX(sizeof(block), size / FINGERPRINT_BLOCKS_MAX);
		for (uint64_t at = segments[i].offset ? 0 : header_size;
		     at < size && blocks++ <= FINGERPRINT_BLOCKS_MAX; at += step)
			hash = XXH3_64bits_withSeed(block,
						    object_read_at(object, segments[i].offset + at,
								   block,
								   MIN(sizeof(block), size - at)),
						    hash);
	}
	return hash ? hash : 1;
}

static uint32_t checksum_of(const struct object *object)
{
	uint8_t block[BLOCK_SIZE];
	uLong checksum = 0;
	size_t got;
	for (uint64_t at = 0; (got = object_read_at(object, at, block, sizeof(block))); at += got)
		checksum = crc32(checksum, block, (uInt)got);
	return (uint32_t)checksum;
}

static bool is_wanted_build(const struct attempt *attempt, const struct object *object)
{
	const uint8_t *build_id;
	size_t size = object_build_id(object, &build_id);
	/* Old kernels and perf.data pad a short id with zeros. */
	if (size && size <= attempt->build_id_size) {
		for (size_t i = size; i < attempt->build_id_size; i++)
			if (attempt->build_id[i])
				return false;
		return !memcmp(build_id, attempt->build_id, size);
	}
	if (size || attempt->build_id_size)
		return false;
	if (attempt->wants_debug && *attempt->link &&
	    object_info(object)->size <= attempt->search->checksum_max &&
	    checksum_of(object) == attempt->checksum)
		return true;
	return attempt->fingerprint &&
	       (debug_file_fingerprint(object) & attempt->fingerprint_mask) == attempt->fingerprint;
}

static int consider(struct attempt *attempt, const char *path)
{
	int fd = object_open_descriptor(path);
	attempt->found->lacked_descriptor |= fd == -EMFILE || fd == -ENFILE;
	if (fd < 0)
		return 0;
	CLEANUP(object_destroyp) struct object *object = NULL;
	struct error ignored;
	int opened = object_open_fd_at(fd, path, &object, &ignored);
	attempt->found->lacked_descriptor |= opened == -EMFILE;
	if (opened < 0)
		return opened == -ENOMEM ? opened : 0;

	struct found_file *found = attempt->found;
	bool final = !attempt->wants_debug || debug_file_has_dwarf(object);
	if (!final && (found->object || !function_finder_has_all_names(object)))
		return 0;
	if (!is_wanted_build(attempt, object))
		return found->mismatch || (found->mismatch = strdup(path)) ? 0 : -ENOMEM;
	char *copy = strdup(path);
	if (!copy)
		return -ENOMEM;
	object_destroy(found->object);
	free(found->path);
	found->object = TAKE(object);
	found->path = copy;
	attempt->done = final;
	return 0;
}

PRINTF_LIKE(2, 3) static void try_path(struct attempt *attempt, const char *format, ...)
{
	if (attempt->done || attempt->result < 0)
		return;
	char path[PATH_MAX];
	va_list arguments;
	va_start(arguments, format);
	int length = vsnprintf(path, sizeof(path), format, arguments);
	va_end(arguments);
	if (length > 0 && (size_t)length < sizeof(path))
		attempt->result = consider(attempt, path);
}

static const char *root_of(const struct debug_search *search)
{
	return search->root ? search->root : "";
}

/* Gets the folder number `index` in which debug files may be kept. Returns false after the last. */
static bool folder_at(const struct debug_search *search, size_t index, char folder[PATH_MAX])
{
	size_t given = search->folder_count;
	if (index < given)
		(void)snprintf(folder, PATH_MAX, "%s", search->folders[index]);
	else
		(void)snprintf(folder, PATH_MAX, "%s" SYSTEM_FOLDER,
			       index == given ? root_of(search) : "");
	return index <= given + (search->root != NULL);
}

static void try_build_id_trees(struct attempt *attempt, const char *ending)
{
	char digits[2 * OBJECT_BUILD_ID_MAX + 1];
	if (attempt->build_id_size < 2 || attempt->build_id_size > OBJECT_BUILD_ID_MAX)
		return;
	text_hex(digits, attempt->build_id, attempt->build_id_size);
	char folder[PATH_MAX];
	for (size_t i = 0; folder_at(attempt->search, i, folder); i++)
		try_path(attempt, "%s/.build-id/%.2s/%s%s", folder, digits, digits + 2, ending);
}

static uint64_t fingerprint_mask(const struct event_module *module)
{
	return module->flags & MODULE_PACKED ? (1ULL << MODULE_COPIED_BITS) - 1 : UINT64_MAX;
}

bool debug_file_can_identify(const struct event_module *module)
{
	return module->build_id_size || module->instance & fingerprint_mask(module);
}

/* A copy may be a stranger's, so its paths must not lead out of the folders that the user chose. */
static struct attempt attempt_for(const struct debug_search *search,
				  const struct event_module *module, struct found_file *found)
{
	bool is_copy = module->flags & MODULE_PACKED;
	const char *path = module->path;
	if (is_copy && strstr(path, "../"))
		path = basename(path);
	return (struct attempt){.search = search,
				.build_id = module->build_id,
				.build_id_size = module->build_id_size,
				.fingerprint = module->instance & fingerprint_mask(module),
				.fingerprint_mask = fingerprint_mask(module),
				.path = path,
				.in_place = *path == '/' && (!is_copy || search->root),
				.found = found};
}

int debug_file_open(const char *path, const uint8_t *build_id, size_t build_id_size,
		    struct found_file *found)
{
	struct attempt attempt = {
		.build_id = build_id, .build_id_size = build_id_size, .found = found};
	return consider(&attempt, path);
}

int debug_file_find_module(const struct debug_search *search, const struct event_module *module,
			   struct found_file *found)
{
	struct attempt attempt = attempt_for(search, module, found);
	const char *name = basename(module->path);
	if (attempt.in_place)
		try_path(&attempt, "%s%s", root_of(search), attempt.path);
	if (search->root)
		try_path(&attempt, "%s/%s", search->root, name);
	for (size_t i = 0; i < search->folder_count; i++)
		try_path(&attempt, "%s/%s", search->folders[i], name);
	try_build_id_trees(&attempt, "");
	return attempt.result;
}

static void read_debug_link(struct attempt *attempt, const struct object *object)
{
	GElf_Shdr section;
	if (!object || !gelf_getshdr(object_section(object, ".gnu_debuglink"), &section))
		return;
	uint8_t bytes[sizeof(attempt->link) + sizeof(attempt->checksum)];
	struct cursor link =
		cursor_over(bytes, object_read_at(object, section.sh_offset, bytes,
						  MIN(section.sh_size, sizeof(bytes))));
	const char *name = cursor_string(&link);
	cursor_bytes(&link, -(strlen(name) + 1) & 3);
	attempt->checksum = cursor_u32(&link);
	if (!link.failed && !strchr(name, '/'))
		(void)snprintf(attempt->link, sizeof(attempt->link), "%.*s", NAME_MAX, name);
}

/* Tries the places where gdb looks for a .gnu_debuglink, and the top of each debug folder. */
static void try_name(struct attempt *attempt, const char *path, const char *name,
		     const char *ending)
{
	const char *root = root_of(attempt->search);
	int home = (int)(basename(path) - path);
	if (*path == '/' && attempt->in_place) {
		try_path(attempt, "%s%.*s%s%s", root, home, path, name, ending);
		try_path(attempt, "%s%.*s.debug/%s%s", root, home, path, name, ending);
	}
	char folder[PATH_MAX];
	for (size_t i = 0; folder_at(attempt->search, i, folder); i++) {
		if (*path == '/')
			try_path(attempt, "%s%.*s%s%s", folder, home, path, name, ending);
		try_path(attempt, "%s/%s%s", folder, name, ending);
	}
}

/* "[kernel]" is vmlinux, and "[ext4]" is ext4.ko. */
static void try_kernel_names(struct attempt *attempt, const char *path)
{
	char name[NAME_MAX + 1] = "vmlinux";
	if (*path == '[' && !strchr(path, '/') && strcmp(path, "[kernel]") != 0)
		(void)snprintf(name, sizeof(name), "%.*s.ko", (int)strcspn(path + 1, "]"),
			       path + 1);
	try_name(attempt, "", name, "");
	try_name(attempt, "", name, ".debug");
}

/* Most of these files belong to other modules, so none is reported as being of another build. */
static void try_every_file(struct attempt *attempt, const char *folder)
{
	DIR *entries = attempt->done ? NULL : opendir(folder);
	if (!entries)
		return;
	char *mismatch = TAKE(attempt->found->mismatch);
	const struct dirent *entry;
	for (int i = 0; i < FOLDER_ENTRIES_MAX && (entry = readdir(entries)); i++)
		try_path(attempt, "%s/%s", folder, entry->d_name);
	closedir(entries);
	free(attempt->found->mismatch);
	attempt->found->mismatch = mismatch;
}

int debug_file_find(const struct debug_search *search, const struct event_module *module,
		    const struct object *object, struct found_file *found)
{
	struct attempt attempt = attempt_for(search, module, found);
	attempt.wants_debug = true;
	read_debug_link(&attempt, object);
	try_build_id_trees(&attempt, ".debug");
	if (*attempt.link)
		try_name(&attempt, attempt.path, attempt.link, "");
	if (module->kind == MODULE_KERNEL) {
		try_kernel_names(&attempt, module->path);
	} else if (*module->path != '[') {
		const char *name = basename(module->path);
		try_name(&attempt, attempt.path, name, ".debug");
		for (size_t i = 0; i < search->folder_count; i++) {
			try_path(&attempt, "%s/%s", search->folders[i], attempt.path);
			try_path(&attempt, "%s/%s", search->folders[i], name);
		}
		/* Only the module's own file says what its debug file is called. */
		for (size_t i = 0; !object && module->build_id_size && i < search->folder_count;
		     i++)
			try_every_file(&attempt, search->folders[i]);
	}
	return attempt.result;
}

int debug_file_find_shared(const struct debug_search *search, const char *from, const char *link,
			   const uint8_t *build_id, size_t build_id_size, struct found_file *found)
{
	struct attempt attempt = {.search = search,
				  .build_id = build_id,
				  .build_id_size = build_id_size,
				  .found = found};
	try_build_id_trees(&attempt, ".debug");
	/* A relative link counts from the real file, not from its symlink in a build-id tree. */
	AUTO_FREE char *real = realpath(from, NULL);
	const char *home = real ? real : from;
	int home_length = (int)(basename(home) - home);
	if (*link == '/') {
		try_path(&attempt, "%s%s", root_of(search), link);
		try_path(&attempt, "%s", link);
	} else {
		try_path(&attempt, "%.*s%s", home_length, home, link);
	}
	try_path(&attempt, "%.*s%s", home_length, home, basename(link));
	bool in_system_folder = !strncmp(link, SYSTEM_FOLDER "/", sizeof(SYSTEM_FOLDER));
	for (size_t i = 0; i < search->folder_count; i++) {
		if (in_system_folder)
			try_path(&attempt, "%s/%s", search->folders[i],
				 link + sizeof(SYSTEM_FOLDER));
		try_path(&attempt, "%s/%s", search->folders[i], basename(link));
	}
	return attempt.result;
}
