#include "lib/symbol/inlines.h"

#include <dwarf.h>
#include <elfutils/libdwelf.h>
#include <limits.h>
#include <stdarg.h>
#include <sys/stat.h>

#include "base/id_map.h"
#include "base/range_index.h"
#include "base/string_pool.h"

#define NONE UINT32_MAX

enum {
	NESTING_MAX = 512, /* how deeply DIEs, the nodes of DWARF, are followed */
	RANGES_MAX = 1 << 20,
};

enum unit_progress {
	UNIT_UNREAD,
	UNIT_SKIMMED, /* the functions at its top level and in its namespaces are indexed */
	UNIT_READ,    /* so are the rare ones inside types and other functions */
};

struct unit {
	Dwarf_Die die;
	Dwarf_Die contents; /* the same as `die`, or for split DWARF the unit in the .dwo file */
	enum unit_progress progress;
	struct range_index functions; /* from an address to indexes in `scopes` */
};

/* A function, or a call that was inlined into one. */
struct scope {
	Dwarf_Die die;
	const char *name;  /* NULL until it is needed */
	uint32_t caller;   /* NONE for a function */
	uint32_t function; /* the scope of the function that it is in */
	uint32_t depth;
	bool calls_known;
};

struct inlines {
	const char *path;
	struct missing_split missing;
	VECTOR(struct unit) units;
	VECTOR(struct scope) scopes;
	struct range_index unit_ranges;
	struct range_index calls; /* from an address to indexes in `scopes` */
	struct string_pool paths; /* relative names of files, joined to their units' folders */
	struct id_map path_of;	  /* from the address of such a name to its id in `paths` */
	bool lacked_memory;	  /* for one of those */
};

/* Returns how many ranges the DIE has, or -ENOMEM. */
static int add_ranges(struct range_index *index, Dwarf_Die *die, size_t id)
{
	int count = 0;
	Dwarf_Addr base;
	Dwarf_Addr start;
	Dwarf_Addr end;
	ptrdiff_t next = 0;
	for (int i = 0; i < RANGES_MAX && (next = dwarf_ranges(die, next, &base, &start, &end)) > 0;
	     i++) {
		/* Linkers leave the code that they discard at address 0 or 1. */
		if (start <= 1 || start >= end)
			continue;
		TRY(range_index_add(index, start, end - start, (uint32_t)id));
		count++;
	}
	return count;
}

struct inlines *inlines_create(Dwarf *dwarf, const char *path)
{
	CLEANUP(inlines_destroyp) struct inlines *inlines = calloc(1, sizeof(*inlines));
	if (!inlines)
		return NULL;
	inlines->path = path;
	uint8_t type;
	Dwarf_Die die;
	for (Dwarf_CU *unit = NULL;
	     !dwarf_get_units(dwarf, unit, &unit, NULL, &type, &die, NULL);) {
		if (type != DW_UT_compile && type != DW_UT_skeleton)
			continue;
		if (vector_append(&inlines->units, (struct unit){.die = die, .contents = die}) <
			    0 ||
		    add_ranges(&inlines->unit_ranges, &die, inlines->units.count - 1) < 0)
			return NULL;
	}
	return TAKE(inlines);
}

void inlines_destroy(struct inlines *inlines)
{
	if (!inlines)
		return;
	vector_for_each(unit, &inlines->units)
		range_index_deinit(&unit->functions);
	vector_deinit(&inlines->units);
	vector_deinit(&inlines->scopes);
	range_index_deinit(&inlines->unit_ranges);
	range_index_deinit(&inlines->calls);
	string_pool_deinit(&inlines->paths);
	id_map_deinit(&inlines->path_of);
	free(inlines);
}

PRINTF_LIKE(1, 2) static bool is_special_file(const char *format, ...)
{
	char path[3 * PATH_MAX];
	struct stat status;
	va_list arguments;
	va_start(arguments, format);
	(void)vsnprintf(path, sizeof(path), format, arguments);
	va_end(arguments);
	return !stat(path, &status) && !S_ISREG(status.st_mode);
}

bool inlines_links_to_shared_file(Dwarf *dwarf)
{
	const char *link;
	const void *build_id;
	return dwelf_dwarf_gnu_debugaltlink(dwarf, &link, &build_id) > 0;
}

/*
 * libdw opens a .dwo file by itself, and from version 0.191 first PROGRAM.dwp, a package of them.
 * It would block if either were a FIFO. So this first checks each place where libdw may look.
 */
static bool is_safe_to_join(const char *path, struct missing_split split)
{
	AUTO_FREE char *home = realpath(path, NULL);
	if (!home || is_special_file("%s.dwp", home))
		return false;
	*strrchr(home, '/') = 0;
	return !is_special_file("/%s", split.name) && !is_special_file("%s/%s", home, split.name) &&
	       !is_special_file("/%s/%s", split.built_in, split.name) &&
	       !is_special_file("%s/%s/%s", home, split.built_in, split.name);
}

static const char *unit_string(struct unit *unit, unsigned name)
{
	Dwarf_Attribute attribute;
	return dwarf_formstring(dwarf_attr(&unit->die, name, &attribute));
}

static void join_split_unit(struct inlines *inlines, struct unit *unit)
{
	const struct missing_split split = {
		.name = unit_string(unit, DW_AT_dwo_name) ?: unit_string(unit, DW_AT_GNU_dwo_name),
		.built_in = unit_string(unit, DW_AT_comp_dir) ?: "",
	};
	if (!split.name)
		return;
	Dwarf_Die contents;
	if (is_safe_to_join(inlines->path, split) &&
	    !dwarf_cu_info(unit->die.cu, NULL, NULL, NULL, &contents, NULL, NULL, NULL) &&
	    contents.addr && !inlines_links_to_shared_file(dwarf_cu_getdwarf(contents.cu)))
		unit->contents = contents;
	else if (!inlines->missing.name)
		inlines->missing = split;
}

const struct missing_split *inlines_missing_split(const struct inlines *inlines)
{
	return inlines->missing.name ? &inlines->missing : NULL;
}

/* Adds the scope only if its DIE has code. Returns the number of its ranges, or -ENOMEM. */
static int add_scope(struct inlines *inlines, struct range_index *index, struct scope scope)
{
	TRY(vector_append(&inlines->scopes, scope));
	int count = add_ranges(index, &scope.die, inlines->scopes.count - 1);
	if (!count)
		inlines->scopes.count--;
	return count;
}

/*
 * A unit is read in two passes. The first skims its top level and its namespaces. The second,
 * needed only if that did not find the address, adds the `hidden` functions: those inside anything
 * else.
 */
static int add_functions(struct inlines *inlines, struct unit *unit, Dwarf_Die *parent, bool hidden,
			 int nesting)
{
	bool skimming = unit->progress == UNIT_SKIMMED;
	Dwarf_Die die;
	for (int end = nesting > NESTING_MAX || dwarf_child(parent, &die); !end;
	     end = dwarf_siblingof(&die, &die)) {
		int tag = dwarf_tag(&die);
		if (tag == DW_TAG_subprogram && hidden != skimming)
			TRY(add_scope(inlines, &unit->functions,
				      (struct scope){.die = die,
						     .caller = NONE,
						     .function = (uint32_t)inlines->scopes.count}));
		bool open = tag == DW_TAG_namespace || tag == DW_TAG_module;
		if (open || !skimming)
			TRY(add_functions(inlines, unit, &die, hidden || !open, nesting + 1));
	}
	return 0;
}

static int add_calls(struct inlines *inlines, Dwarf_Die *parent, uint32_t caller, int nesting)
{
	Dwarf_Die die;
	for (int end = nesting > NESTING_MAX || dwarf_child(parent, &die); !end;
	     end = dwarf_siblingof(&die, &die)) {
		int tag = dwarf_tag(&die);
		if (tag == DW_TAG_lexical_block || tag == DW_TAG_try_block ||
		    tag == DW_TAG_catch_block) {
			TRY(add_calls(inlines, &die, caller, nesting + 1));
		} else if (tag == DW_TAG_inlined_subroutine) {
			const struct scope *outer = &inlines->scopes.items[caller];
			struct scope call = {.die = die,
					     .caller = caller,
					     .function = outer->function,
					     .depth = outer->depth + 1};
			uint32_t id = (uint32_t)inlines->scopes.count;
			int ranges = add_scope(inlines, &inlines->calls, call);
			TRY(ranges > 0 ? add_calls(inlines, &die, id, nesting + 1) : ranges);
		}
	}
	return 0;
}

/* Returns the lowest id from `min` up whose range covers `address`, or NONE. */
static uint32_t first_covering(const struct range_index *index, uint64_t address, uint32_t min)
{
	uint32_t first = NONE;
	range_index_for_each(probe, index, address)
		if (probe.id >= min)
			first = MIN(first, probe.id);
	return first;
}

static int find_function(struct inlines *inlines, struct unit *unit, uint64_t address,
			 uint32_t *function)
{
	while ((*function = first_covering(&unit->functions, address, 0)) == NONE &&
	       unit->progress != UNIT_READ) {
		if (unit->progress++ == UNIT_UNREAD)
			join_split_unit(inlines, unit);
		TRY(add_functions(inlines, unit, &unit->contents, false, 0));
	}
	return 0;
}

static int find_innermost(struct inlines *inlines, uint32_t function, uint64_t address,
			  uint32_t *innermost)
{
	if (!inlines->scopes.items[function].calls_known) {
		inlines->scopes.items[function].calls_known = true;
		Dwarf_Die die = inlines->scopes.items[function].die;
		TRY(add_calls(inlines, &die, function, 0));
	}
	*innermost = function;
	range_index_for_each(probe, &inlines->calls, address) {
		const struct scope *call = &inlines->scopes.items[probe.id];
		uint32_t depth = inlines->scopes.items[*innermost].depth;
		if (call->function == function && call->depth < EVENT_LINES_MAX &&
		    (call->depth > depth || (call->depth == depth && probe.id < *innermost)))
			*innermost = probe.id;
	}
	return 0;
}

static const char *scope_name(struct scope *scope)
{
	static const unsigned attributes[] = {DW_AT_linkage_name, DW_AT_MIPS_linkage_name,
					      DW_AT_name};
	Dwarf_Attribute found;
	for (size_t i = 0; i < ARRAY_LENGTH(attributes) && !scope->name; i++)
		scope->name =
			dwarf_formstring(dwarf_attr_integrate(&scope->die, attributes[i], &found));
	return scope->name ? scope->name : "";
}

/* A relative name counts from the folder in which its unit was compiled. Accepts NULL. */
static const char *full_path(struct inlines *inlines, Dwarf_Die *unit, const char *name)
{
	if (!name || *name == '/')
		return name;
	const uint32_t *known = id_map_find(&inlines->path_of, (uintptr_t)name);
	if (known)
		return string_pool_text(&inlines->paths, *known);
	Dwarf_Attribute attribute;
	const char *folder = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));
	if (!folder || *folder != '/')
		return name;
	char path[2 * PATH_MAX];
	(void)snprintf(path, sizeof(path), "%s/%s", folder, name);
	uint32_t id = 0;
	inlines->lacked_memory |= string_pool_add(&inlines->paths, path, strlen(path), &id) < 0 ||
				  id_map_set(&inlines->path_of, (uintptr_t)name, id) < 0;
	return string_pool_text(&inlines->paths, id);
}

static void locate_address(struct inlines *inlines, struct unit *unit, uint64_t address,
			   struct event_line *level)
{
	Dwarf_Line *row = dwarf_getsrc_die(&unit->die, address);
	const char *file = row ? dwarf_linesrc(row, NULL, NULL) : NULL;
	int line;
	if (file && !dwarf_lineno(row, &line)) {
		level->file = full_path(inlines, &unit->die, file);
		level->line = (uint32_t)line;
	}
}

static void locate_call(struct inlines *inlines, struct unit *unit, Dwarf_Die *call,
			struct event_line *level)
{
	Dwarf_Attribute attribute;
	Dwarf_Word number;
	Dwarf_Files *files;
	if (!dwarf_formudata(dwarf_attr(call, DW_AT_call_line, &attribute), &number))
		level->line = (uint32_t)number;
	if (!dwarf_formudata(dwarf_attr(call, DW_AT_call_file, &attribute), &number) &&
	    !dwarf_getsrcfiles(&unit->die, &files, NULL)) {
		const char *file = dwarf_filesrc(files, number, NULL, NULL);
		level->file = full_path(inlines, &unit->die, file) ?: "";
	}
}

/* With link-time optimisation, the attribute and its table of files belong to another unit. */
static void locate_decl(struct inlines *inlines, Dwarf_Die *function, struct event_line *level)
{
	Dwarf_Attribute attribute;
	Dwarf_Word line, file;
	Dwarf_Files *files;
	Dwarf_Die unit;
	if (dwarf_formudata(dwarf_attr_integrate(function, DW_AT_decl_line, &attribute), &line) ||
	    !(uint32_t)line ||
	    dwarf_formudata(dwarf_attr_integrate(function, DW_AT_decl_file, &attribute), &file) ||
	    !dwarf_cu_die(attribute.cu, &unit, NULL, NULL, NULL, NULL, NULL, NULL) ||
	    dwarf_getsrcfiles(&unit, &files, NULL))
		return;
	level->decl_file = full_path(inlines, &unit, dwarf_filesrc(files, file, NULL, NULL));
	level->decl_line = level->decl_file ? (uint32_t)line : 0;
}

static int find_levels(struct inlines *inlines, uint64_t address, enum level_detail detail,
		       struct event_line levels[EVENT_LINES_MAX])
{
	/*
	 * The linker keeps one copy of a C++ inline function, normally the first. Every unit that
	 * had a copy may still claim its address, so the units are tried in order.
	 */
	uint32_t first = first_covering(&inlines->unit_ranges, address, 0);
	if (first == NONE)
		return 0;
	struct unit *unit = &inlines->units.items[first];
	uint32_t id = NONE;
	for (uint32_t at = first; at != NONE && id == NONE;
	     at = first_covering(&inlines->unit_ranges, address, at + 1)) {
		TRY(find_function(inlines, &inlines->units.items[at], address, &id));
		if (id != NONE)
			unit = &inlines->units.items[at];
	}

	levels[0] = (struct event_line){.function = "", .file = ""};
	if (detail >= DETAIL_LINE)
		locate_address(inlines, unit, address, &levels[0]);
	if (id == NONE) /* assembly can have lines and no functions */
		return levels[0].line != 0;
	TRY(find_innermost(inlines, id, address, &id));
	for (int count = 1;; count++) {
		struct scope *scope = &inlines->scopes.items[id];
		levels[count - 1].function = scope_name(scope);
		if (detail >= DETAIL_DECL)
			locate_decl(inlines, &scope->die, &levels[count - 1]);
		id = scope->caller;
		if (id == NONE)
			return count;
		levels[count] = (struct event_line){.function = "", .file = ""};
		if (detail >= DETAIL_LINE)
			locate_call(inlines, unit, &scope->die, &levels[count]);
	}
}

int inlines_find(struct inlines *inlines, uint64_t address, enum level_detail detail,
		 struct event_line levels[EVENT_LINES_MAX])
{
	int count = find_levels(inlines, address, detail, levels);
	return inlines->lacked_memory ? -ENOMEM : count;
}

int inlines_find_file(struct inlines *inlines, uint64_t address, const char *file, Dwarf_Die *unit,
		      size_t *index)
{
	for (uint32_t at = first_covering(&inlines->unit_ranges, address, 0); at != NONE;
	     at = first_covering(&inlines->unit_ranges, address, at + 1)) {
		*unit = inlines->units.items[at].die;
		Dwarf_Files *files;
		size_t count;
		if (dwarf_getsrcfiles(unit, &files, &count))
			continue;
		for (*index = 0; *index < count; ++*index) {
			const char *name = dwarf_filesrc(files, *index, NULL, NULL);
			if (name && !strcmp(full_path(inlines, unit, name), file))
				return 1;
		}
	}
	return inlines->lacked_memory ? -ENOMEM : 0;
}
