#include "symbol/source.h"

#include <sys/stat.h>

#include "lib/symbol/files_of.h"
#include "lib/symbol/line_header.h"

int source_find_origin(struct symbolizer *symbolizer, const struct event_frame *frame,
		       const char *file, struct source_origin *origin)
{
	*origin = (struct source_origin){0};
	struct module_files *files = symbolizer_files_of(symbolizer, frame->module);
	if (!files)
		return 0;
	/* Whatever gave the frame its lines has opened these files, if they were of any use. */
	const char *built = files->own.path ?: files->debug.path;
	struct stat status;
	if (built && !stat(built, &status))
		origin->built = status.st_mtim;
	uint64_t address;
	if (!files->inlines || !module_files_address(files, frame->address, &address))
		return 0;
	Dwarf_Die unit;
	size_t index;
	int found = inlines_find_file(files->inlines, files->text + address, file, &unit, &index);
	TRY(found);
	origin->in_debug_info = found;
	origin->has_md5 = found && line_header_md5(&unit, index, origin->md5);
	return 0;
}

char *source_fetch(struct symbolizer *symbolizer, uint32_t module, const char *file)
{
	struct module_files *files = symbolizer_files_of(symbolizer, module);
	if (!files || *file != '/')
		return NULL;
	return debuginfod_fetch_source(&files->sources->servers, files->module->build_id,
				       files->module->build_id_size, file);
}
