/*
 * Finds the program and the debug files of one recorded module on this machine, and reads symbols
 * and lines from them. Nothing is opened until it is needed, and what is missing is not looked for
 * twice. Addresses are as the recording has them.
 */
#pragma once

#include <elfutils/libdwfl.h>

#include "base/string_pool.h"
#include "lib/symbol/debuginfod.h"
#include "lib/symbol/inlines.h"
#include "object/functions.h"

/* Where files are looked for, and the warnings about them. All modules share one. */
struct file_sources {
	struct debug_search search;
	struct debuginfod servers;
	struct string_pool warnings;
};

/* The caller zeroes this and sets the first two fields, which it borrows. The rest is private. */
struct module_files {
	struct file_sources *sources;
	const struct event_module *module;
	bool searched;
	struct found_file own;
	struct found_file debug;

	bool finder_tried;
	struct function_finder *finder;

	bool dwarf_tried;
	Dwarf *dwarf;
	Dwfl *relocator;	  /* owns `dwarf`, for a kernel module */
	struct found_file shared; /* the DWARF that dwz moved out, to share between files */
	Dwarf *shared_dwarf;
	struct inlines *inlines;
	bool warned_of_split;
	uint64_t text; /* the address of .text, from which kernel addresses count; else 0 */
};

void module_files_deinit(struct module_files *files);

/*
 * Finds the function at `address`, with the results of function_finder_find. `recorded` says that
 * the recorder has already read the module's file, so that only a full symbol table can add names.
 */
MUST_CHECK int module_files_function(struct module_files *files, uint64_t address, bool recorded,
				     struct event_symbol *symbol, struct other_names *others);

/*
 * Finds the inline levels at `address`, as inlines_find does. `function` is the raw name of the
 * symbol there, or "".
 */
MUST_CHECK int module_files_lines(struct module_files *files, uint64_t address,
				  const char *function, enum level_detail detail,
				  struct event_line levels[EVENT_LINES_MAX]);

/* Looks for the files. If `own` is not on this machine, it also asks debuginfod for that. */
MUST_CHECK int module_files_search_for_code(struct module_files *files);

/* Turns a recorded address into the file's own. For an offset, that takes the module's own file. */
bool module_files_address(const struct module_files *files, uint64_t address, uint64_t *in_file);
