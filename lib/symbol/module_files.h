/*
 * What files on this machine can add to a module of a recording. Nothing is opened until it is
 * needed, and what is missing is not looked for twice. Addresses are as the recording has them.
 */
#pragma once

#include "base/string_pool.h"
#include "lib/symbol/debuginfod.h"

/* Shared by all modules. */
struct file_sources {
	struct debug_search search;
	struct debuginfod servers;
	struct string_pool warnings;
};

struct module_files;

/* Borrows both. Gives NULL when memory runs out. */
struct module_files *module_files_create(struct file_sources *sources,
					 const struct event_module *module);
void module_files_destroy(struct module_files *files);

/*
 * Like function_finder_find. `recorded` says that the recorder read the module's file, so that
 * only a full symbol table is worth reading now.
 */
MUST_CHECK int module_files_function(struct module_files *files, uint64_t address, bool recorded,
				     struct event_symbol *symbol);

/* Like inlines_find. `function` is the raw name of the symbol there, or "". */
MUST_CHECK int module_files_lines(struct module_files *files, uint64_t address,
				  const char *function, bool with_lines,
				  struct event_line levels[EVENT_LINES_MAX]);
