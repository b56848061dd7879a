/*
 * Finds the inline frames and source lines at an address, from DWARF. It indexes lazily: the units
 * when it is created, a unit's functions when an address falls in the unit, and a function's
 * inlined calls when one falls in the function. It does not use .debug_aranges, which clang and
 * rustc leave out or incomplete.
 */
#pragma once

#include <elfutils/libdw.h>

#include "base/cleanup.h"
#include "event/event.h"

struct inlines;

/*
 * Borrows both arguments. `path` is that of the debug file, beside which .dwo files are looked for.
 * Returns NULL when memory runs out.
 */
struct inlines *inlines_create(Dwarf *dwarf, const char *path);
void inlines_destroy(struct inlines *inlines);
DEFINE_DESTROY_GUARD(inlines)

/* How much is found out about each level. Line tables are slow to read. */
enum level_detail {
	DETAIL_NAME,
	DETAIL_LINE, /* also the line of the instruction, or in an outer level of the call */
	DETAIL_DECL, /* also where the function is defined */
};

/*
 * Fills `levels`, innermost first, with strings that live as long as `inlines`. Returns the count,
 * or -ENOMEM.
 */
MUST_CHECK int inlines_find(struct inlines *inlines, uint64_t address, enum level_detail detail,
			    struct event_line levels[EVENT_LINES_MAX]);

/*
 * Finds a file of one of those levels in the line table of a unit that covers `address`. Returns 1,
 * 0 if none has it, or -ENOMEM.
 */
MUST_CHECK int inlines_find_file(struct inlines *inlines, uint64_t address, const char *file,
				 Dwarf_Die *unit, size_t *index);

/* A unit whose DWARF the compiler put in a file of its own, with -gsplit-dwarf. */
struct missing_split {
	const char *name;     /* of the .dwo file */
	const char *built_in; /* the folder from which a relative name counts, or "" */
};

/* The first such unit that inlines_find() needed and could not read, or NULL. */
const struct missing_split *inlines_missing_split(const struct inlines *inlines);

/*
 * Whether part of the DWARF is in a file that dwz made. Unless that file is given to libdw, it
 * opens whatever is at the link's path, even a FIFO. So such DWARF must not be read as it is.
 */
bool inlines_links_to_shared_file(Dwarf *dwarf);
