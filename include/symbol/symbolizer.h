/*
 * The symbolizer turns a frame, which is a module and an address, into function names: one for the
 * function at that address, and one for each call that the compiler inlined there.
 *
 * The caller tells it what the recordings hold (modules, symbols and source lines) and asks it
 * about frames. The two may be interleaved in any order, as long as a module comes before its
 * names, and repeats are ignored. What the recordings lack is looked for in the files on this
 * machine that have the module's build id (see object/debug_file.h). A missing or damaged file
 * gives made-up names and perhaps a warning, never an error.
 *
 * Modules go by the caller's own ids, which count from 1 without gaps: one for each distinct module
 * across all segments and files. The symbolizer owns every string that it returns, for as long as
 * it lives, and equal function names have equal pointers. It does not make names safe to print
 * (see base/text.h), and it is not safe to use from two threads.
 *
 * The functions that take no `struct error` return 0 or -ENOMEM.
 */
#pragma once

#include "base/cleanup.h"
#include "event/event.h"
#include "object/functions.h"

/* A zeroed struct gives the defaults. The strings must outlive the symbolizer. */
struct symbolizer_options {
	bool no_inline;		       /* leave out the functions that were inlined */
	bool lines;		       /* fill in `file` and `line` */
	bool no_demangle;	       /* show each name as the symbol table spells it */
	const char *symfs;	       /* a module's path is looked for under this folder */
	const char *const *debug_dirs; /* searched for debug files before /usr/lib/debug */
	size_t debug_dir_count;
};

/* One of the functions that a frame stands for. */
struct symbol_level {
	const char *name; /* the name to show; never empty */
	const char *raw;  /* as the symbol table or the debug info spells it; "" if unnamed */
	const char *file; /* "" if unknown, or without the option `lines` */
	uint32_t line;	  /* 0 likewise; in an outer level, the line of the inlined call */
	bool inlined;	  /* it was inlined into the level before it */
	bool unnamed;	  /* `name` is made up: "libfoo.so+0x1a2b0", "[unknown]", "[jit]" */
	bool by_offset;	  /* it has the first of those forms */
};

struct symbol_resolution {
	/* There is at least one level, outermost first. The array is valid until the next call. */
	const struct symbol_level *levels;
	uint32_t count;
	uint64_t start; /* where the function begins; the frame's address if that is unknown */
	/*
	 * JIT code changes over time. The answer is the same from `since` up to but not including
	 * `until`, unless more symbols are added.
	 */
	uint64_t since;
	uint64_t until;
};

struct symbolizer;

/* Returns NULL when memory runs out. */
struct symbolizer *symbolizer_create(const struct symbolizer_options *options);
void symbolizer_destroy(struct symbolizer *symbolizer);
DEFINE_DESTROY_GUARD(symbolizer)

/* Each copies what it needs. Adding a module id again changes nothing. */
MUST_CHECK int symbolizer_add_module(struct symbolizer *symbolizer,
				     const struct event_module *module);
MUST_CHECK int symbolizer_add_symbol(struct symbolizer *symbolizer,
				     const struct event_symbol *symbol);
MUST_CHECK int symbolizer_add_lines(struct symbolizer *symbolizer, const struct event_lines *lines);

/*
 * Names any frame, including a marker such as "[truncated]" and an imported frame that brings its
 * own name. `frame->id` is ignored. `time` matters only in a MODULE_JIT, where UINT64_MAX asks for
 * the last name that the address had. Answers are not cached: each call searches, and so sees the
 * symbols that have been added since the last. A caller should ask once for each distinct frame.
 */
MUST_CHECK int symbolizer_resolve(struct symbolizer *symbolizer, const struct event_frame *frame,
				  uint64_t time, struct symbol_resolution *resolution);

/* The same levels, with their files and lines whatever the option `lines` says. */
MUST_CHECK int symbolizer_locate(struct symbolizer *symbolizer, const struct event_frame *frame,
				 uint64_t time, struct symbol_resolution *resolution);

/* Shortens a span around `time` to the part in which an address of JIT code keeps its name. */
void symbolizer_narrow_span(const struct symbolizer *symbolizer, uint32_t module, uint64_t address,
			    uint64_t time, uint64_t *since, uint64_t *until);

/* Where the source code of a function is. */
struct symbol_definition {
	const char *file; /* "" if unknown */
	uint32_t line;	  /* 0 if unknown */
};

/*
 * Finds the definition of the function at index `level` of the frame's resolution. `raw` is that of
 * level 0. This reads a line table, which is slow.
 */
MUST_CHECK int symbolizer_find_definition(struct symbolizer *symbolizer,
					  const struct event_frame *frame, const char *raw,
					  uint32_t level, struct symbol_definition *definition);

/* Finds what follows the name of a C++ or D function, such as "(int) const"; "" for any other. */
MUST_CHECK int symbolizer_find_parameters(struct symbolizer *symbolizer, const char *raw,
					  const char **parameters);

/* Whether any function that is known of the module shares its code with others. */
bool symbolizer_has_other_names(const struct symbolizer *symbolizer, uint32_t module);

/* Gives the names to show for the functions that were folded into the one at `start`, if any. */
MUST_CHECK int symbolizer_other_names(struct symbolizer *symbolizer, uint32_t module,
				      uint64_t start, struct other_names *shown);

/*
 * Returns the warning numbered `index`, or NULL after the last. There is one for each file that
 * could not be used, such as one with another build id. Warnings are never removed or repeated.
 */
const char *symbolizer_warning(const struct symbolizer *symbolizer, size_t index);

/*
 * A packed recording carries all of its names, so that it needs no other file. This sends all that
 * is known about the frame's address, whatever the naming options say, as EVENT_SYMBOL and
 * EVENT_LINES of the module numbered `packed_module`. Each symbol is sent once; for JIT code, every
 * symbol that ever covered the address is sent. Call this once for each distinct frame, and add
 * MODULE_PACKED to the flags of the module in the copy.
 */
int symbolizer_pack_frame(struct symbolizer *symbolizer, const struct event_frame *frame,
			  uint32_t packed_module, const struct event_sink *sink,
			  struct error *error);

/* Forgets which symbols have been sent. Call it when the packed recording starts a new segment. */
void symbolizer_pack_restart(struct symbolizer *symbolizer);
