#include "lib/symbol/module_files.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <stdarg.h>
#include <sys/stat.h>

#include "lib/symbol/mappings.h"

#define FIRST_LIBDW_WITH_PACKAGES "0.191"

void module_files_deinit(struct module_files *files)
{
	inlines_destroy(files->inlines);
	if (files->relocator)
		dwfl_end(files->relocator);
	else
		dwarf_end(files->dwarf);
	dwarf_end(files->shared_dwarf);
	function_finder_destroy(files->finder);
	found_file_deinit(&files->shared);
	found_file_deinit(&files->debug);
	found_file_deinit(&files->own);
}

PRINTF_LIKE(2, 3) static int warn(struct file_sources *sources, const char *format, ...)
{
	char sentence[1024];
	va_list arguments;
	va_start(arguments, format);
	(void)vsnprintf(sentence, sizeof(sentence), format, arguments);
	va_end(arguments);
	return string_pool_copy(&sources->warnings, sentence) ? 0 : -ENOMEM;
}

static int fetch(struct file_sources *sources, enum debuginfod_kind kind, const uint8_t *build_id,
		 size_t size, struct found_file *found)
{
	TRY(debuginfod_fetch(&sources->servers, kind, build_id, size, found));
	if (sources->servers.lacks_library)
		return warn(
			sources,
			"DEBUGINFOD_URLS is set, but libdebuginfod.so.1 cannot be loaded; install libdebuginfod1 and use a flamerec that is not static");
	if (sources->servers.failure)
		return warn(
			sources,
			"no server in DEBUGINFOD_URLS answers (%s), so debug info may be missing",
			strerror(-sources->servers.failure));
	return 0;
}

static const struct found_file *file_with_dwarf(const struct module_files *files)
{
	if (files->own.object && debug_file_has_dwarf(files->own.object))
		return &files->own;
	return files->debug.object && debug_file_has_dwarf(files->debug.object) ? &files->debug
										: NULL;
}

static int search(struct module_files *files)
{
	if (files->searched)
		return 0;
	files->searched = true;
	struct file_sources *sources = files->sources;
	const struct event_module *module = files->module;
	if (!debug_file_can_identify(module))
		return 0;
	TRY(debug_file_find_module(&sources->search, module, &files->own));
	if (!files->own.object && module->flags & MODULE_FILE_OFFSETS)
		TRY(fetch(sources, DEBUGINFOD_EXECUTABLE, module->build_id, module->build_id_size,
			  &files->own));
	if (!file_with_dwarf(files))
		TRY(debug_file_find(&sources->search, module, files->own.object, &files->debug));
	if (!file_with_dwarf(files))
		TRY(fetch(sources, DEBUGINFOD_DEBUG_INFO, module->build_id, module->build_id_size,
			  &files->debug));

	if (files->own.lacked_descriptor || files->debug.lacked_descriptor)
		return warn(
			sources,
			"too many files are open, so some debug info is not used; raise `ulimit -n`");
	const char *mismatch = files->debug.mismatch;
	if (!files->own.object && files->own.mismatch)
		mismatch = files->own.mismatch;
	if (mismatch && !file_with_dwarf(files))
		return warn(
			sources,
			"%s is not from the build that was recorded, so it is not used; name a folder with the right one in --symfs or --debug-dir",
			mismatch);
	return 0;
}

int module_files_search_for_code(struct module_files *files)
{
	const struct event_module *module = files->module;
	TRY(search(files));
	if (files->own.object || module->flags & MODULE_FILE_OFFSETS)
		return 0;
	return fetch(files->sources, DEBUGINFOD_EXECUTABLE, module->build_id, module->build_id_size,
		     &files->own);
}

bool module_files_address(const struct module_files *files, uint64_t address, uint64_t *in_file)
{
	*in_file = address;
	if (!(files->module->flags & MODULE_FILE_OFFSETS))
		return true;
	return files->own.object && object_address_of(files->own.object, address, in_file);
}

static bool is_worth_reading(const struct object *object, bool recorded)
{
	return object && (!recorded || function_finder_has_all_names(object));
}

int module_files_function(struct module_files *files, uint64_t address, bool recorded,
			  struct event_symbol *symbol, struct other_names *others)
{
	if (files->module->kind == MODULE_KERNEL)
		return 0;
	TRY(search(files));
	if (!files->finder_tried && (is_worth_reading(files->own.object, recorded) ||
				     is_worth_reading(files->debug.object, recorded))) {
		files->finder = function_finder_create(files->own.object, files->debug.object);
		if (!files->finder)
			return -ENOMEM;
	}
	files->finder_tried = true;
	uint64_t in_file;
	if (!files->finder || !module_files_address(files, address, &in_file))
		return 0;
	int found = function_finder_find(files->finder, in_file, symbol);
	if (found <= 0)
		return found;
	symbol->start -= in_file - address;
	TRY(function_finder_other_names(files->finder, others));
	return found;
}

static int find_nothing(Dwfl_Module *module UNUSED, void **data UNUSED, const char *name UNUSED,
			Dwarf_Addr base UNUSED, const char *path UNUSED, const char *link UNUSED,
			GElf_Word checksum UNUSED, char **found UNUSED)
{
	return -1;
}

/* A kernel module is not linked yet. libdwfl places its sections and relocates its DWARF. */
static void relocate_dwarf(struct module_files *files, const struct found_file *file)
{
	static const Dwfl_Callbacks callbacks = {.find_debuginfo = find_nothing,
						 .section_address = dwfl_offline_section_address};
	AUTO_CLOSE int fd = fcntl(object_fd(file->object), F_DUPFD_CLOEXEC, 0);
	files->relocator = fd < 0 ? NULL : dwfl_begin(&callbacks);
	Dwfl_Module *module = dwfl_report_offline(files->relocator, "", file->path, fd);
	if (!module)
		return;
	take_fd(&fd);
	dwfl_report_end(files->relocator, NULL, NULL);
	Dwarf_Addr bias;
	files->dwarf = dwfl_module_getdwarf(module, &bias);
	Elf_Scn *text = object_section(file->object, ".text");
	GElf_Shdr placed;
	if (files->dwarf && text &&
	    gelf_getshdr(elf_getscn(dwarf_getelf(files->dwarf), elf_ndxscn(text)), &placed))
		files->text = placed.sh_addr;
}

static void begin_dwarf(struct module_files *files, const struct found_file *file)
{
	GElf_Ehdr header;
	GElf_Shdr text;
	if (gelf_getehdr(object_elf(file->object), &header) && header.e_type == ET_REL) {
		relocate_dwarf(files, file);
		return;
	}
	/* libdw maps the file, and has no use for the descriptor afterwards. */
	files->dwarf = dwarf_begin(object_fd(file->object), DWARF_C_READ);
	if (files->module->kind == MODULE_KERNEL &&
	    gelf_getshdr(object_section(file->object, ".text"), &text))
		files->text = text.sh_addr;
}

/*
 * Attaches the file that .gnu_debugaltlink names, and sets `whole` unless that file is missing.
 * Left to itself, libdw would open whatever is at the link's path.
 */
static int join_shared_dwarf(struct module_files *files, const char *path, bool *whole)
{
	const char *link;
	const void *build_id;
	ssize_t size = dwelf_dwarf_gnu_debugaltlink(files->dwarf, &link, &build_id);
	*whole = size <= 0;
	if (*whole)
		return 0;
	TRY(debug_file_find_shared(&files->sources->search, path, link, build_id, (size_t)size,
				   &files->shared));
	if (!files->shared.object)
		TRY(fetch(files->sources, DEBUGINFOD_DEBUG_INFO, build_id, (size_t)size,
			  &files->shared));
	if (files->shared.object)
		files->shared_dwarf = dwarf_begin(object_fd(files->shared.object), DWARF_C_READ);
	if (!files->shared_dwarf)
		return warn(
			files->sources,
			"%s is not used, because part of it is in %s, which is missing; name its folder in --debug-dir",
			path, link);
	if (inlines_links_to_shared_file(files->shared_dwarf))
		return warn(
			files->sources,
			"%s is not used, because part of it is in %s, which links to yet another file",
			path, link);
	dwarf_setalt(files->dwarf, files->shared_dwarf);
	*whole = true;
	return 0;
}

static int load_dwarf(struct module_files *files)
{
	if (files->dwarf_tried)
		return 0;
	files->dwarf_tried = true;
	TRY(search(files));
	const struct found_file *file = file_with_dwarf(files);
	if (!file)
		return 0;
	mappings_guard();
	begin_dwarf(files, file);
	if (!files->dwarf)
		return warn(files->sources, "cannot read the debug info in %s: %s", file->path,
			    files->relocator ? dwfl_errmsg(-1) : dwarf_errmsg(-1));
	bool whole;
	TRY(join_shared_dwarf(files, file->path, &whole));
	if (!whole)
		return 0;
	files->inlines = inlines_create(files->dwarf, file->path);
	return files->inlines ? 0 : -ENOMEM;
}

/* libdw passes over a package in silence, whether it is too old for one or the file is unfit. */
static int warn_of_split(struct module_files *files)
{
	const struct missing_split *split = inlines_missing_split(files->inlines);
	if (!split || files->warned_of_split)
		return 0;
	files->warned_of_split = true;
	const char *path = file_with_dwarf(files)->path;
	const char *name = basename(files->module->path);
	AUTO_FREE char *real = realpath(path, NULL);
	char package[PATH_MAX + sizeof(".dwp")];
	(void)snprintf(package, sizeof(package), "%s.dwp", real ?: path);
	const char *version = dwfl_version(NULL);
	struct stat status;
	bool has_package = !stat(package, &status);
	if (has_package && !S_ISREG(status.st_mode))
		return warn(
			files->sources,
			"%s lacks inline frames, because its split DWARF is not a regular file: %s",
			name, package);
	if (has_package && strverscmp(version, FIRST_LIBDW_WITH_PACKAGES) < 0)
		return warn(
			files->sources,
			"%s lacks inline frames, because its split DWARF is in a .dwp file, which takes libdw " FIRST_LIBDW_WITH_PACKAGES
			" and this is %s; keep the .dwo files, or build without split DWARF",
			name, version);
	bool is_relative = *split->name != '/' && *split->built_in;
	return warn(
		files->sources,
		"%s lacks inline frames, because split DWARF is missing or from another build%s; put back its .dwo files, such as %s%s%s",
		name, has_package ? ", also in its .dwp file" : "",
		is_relative ? split->built_in : "", is_relative ? "/" : "", split->name);
}

static int find_lines(struct module_files *files, uint64_t address, const char *function,
		      enum level_detail detail, struct event_line levels[EVENT_LINES_MAX])
{
	TRY(load_dwarf(files));
	if (!files->inlines || !module_files_address(files, address, &address))
		return 0;
	int count = inlines_find(files->inlines, files->text + address, detail, levels);
	TRY(warn_of_split(files));
	if (count <= 0 || !files->relocator)
		return count;
	/*
	 * The kernel may have laid out a module's sections differently from libdwfl. So the answer
	 * counts only if its function is the one that the kernel names at this address.
	 */
	const char *outermost = levels[count - 1].function;
	size_t length = strcspn(function, ".");
	return length == strlen(outermost) && !strncmp(function, outermost, length) ? count : 0;
}

int module_files_lines(struct module_files *files, uint64_t address, const char *function,
		       enum level_detail detail, struct event_line levels[EVENT_LINES_MAX])
{
	int lost_before = mappings_pages_lost();
	int count = find_lines(files, address, function, detail, levels);
	/*
	 * The names point into the mapped file. Reading them now makes a lost page show up in the
	 * check below, and not later in the caller.
	 */
	for (int i = 0; i < count; i++) {
		volatile size_t length UNUSED = strlen(levels[i].function) +
						strlen(levels[i].file) +
						strlen(levels[i].decl_file ?: "");
	}
	if (mappings_pages_lost() == lost_before)
		return count;
	inlines_destroy(TAKE(files->inlines));
	return warn(
		files->sources,
		"the debug info of %s was cut short while it was being read, so some inline frames and lines are missing; run this again",
		files->module->path);
}
