/*
 * Turns frames into names. A symbolizer is first told what the recordings hold (modules, symbols
 * and lines, in any order but each module before its names, repeats allowed), and is then asked
 * about frames. What the recordings lack it looks for in files with the module's build id, unless
 * the module is MODULE_PACKED. A missing or damaged file is an outcome, never an error.
 *
 * Modules go by the caller's own ids: dense, from 1, one for each identity across all segments and
 * files. Every string that it gives out lives as long as the symbolizer, and equal function names
 * have equal pointers. Names are not made safe to print; see base/text.h.
 *
 * The functions that take no `struct error` give 0 or -ENOMEM.
 */
#pragma once

#include "base/cleanup.h"
#include "event/event.h"

/* Zeroed is the default. The strings are borrowed for the symbolizer's life. */
struct symbolizer_options {
	bool no_inline;		       /* one level for each frame */
	bool lines;		       /* fill in `file` and `line` */
	bool no_demangle;	       /* `name` is `raw` */
	const char *symfs;	       /* a module's path is looked for under this folder */
	const char *const *debug_dirs; /* searched for debug files before /usr/lib/debug */
	size_t debug_dir_count;
};

struct symbol_level {
	const char *name; /* to show; never empty */
	const char *raw;  /* as the symbol table or the debug info spells it; "" if unnamed */
	const char *file; /* with `lines`; "" if unknown */
	uint32_t line;	  /* with `lines`; 0 if unknown. In an outer level, the line of the call. */
	bool inlined;	  /* into the level before it */
	bool unnamed;	  /* `name` is made up: "libfoo.so+0x1a2b0", "[unknown]", "[jit]" */
};

struct symbol_resolution {
	/* Outermost first, at least one. The array is good until the next call. */
	const struct symbol_level *levels;
	uint32_t count;
	uint64_t start; /* of the function; the frame's own address if that is unknown */
	/* The answer is the same at any time from `since` up to but not including `until`. */
	uint64_t since;
	uint64_t until;
};

struct symbolizer;

/* Gives NULL when memory runs out. */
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
 * Names any frame: markers ("[truncated]", "[kernel]") and imported frames that bring their own
 * name too. `frame->id` is ignored. `time` matters only in a MODULE_JIT, where UINT64_MAX asks for
 * the last name that the address had. Each distinct function is demangled once, but each call
 * searches: ask once for each distinct frame. More names may be added between calls.
 */
MUST_CHECK int symbolizer_resolve(struct symbolizer *symbolizer, const struct event_frame *frame,
				  uint64_t time, struct symbol_resolution *resolution);

/* One sentence for each file that was passed over, such as one with another build id; then NULL. */
const char *symbolizer_warning(const struct symbolizer *symbolizer, size_t index);

/* Rewrites a source file's path for a packed recording; the result is used at once. */
typedef const char *symbolizer_path_filter(const char *path);

/*
 * For a packed recording: sends all that is known about the frame's address, whatever the options
 * say, as EVENT_SYMBOL (each once; for JIT code, every one that ever covered it) and EVENT_LINES
 * of the module numbered `packed_module` in the sink. Call it once for each distinct frame, and
 * give the module its old flags and MODULE_PACKED. `filter` may be NULL.
 */
int symbolizer_pack_frame(struct symbolizer *symbolizer, const struct event_frame *frame,
			  uint32_t packed_module, symbolizer_path_filter *filter,
			  const struct event_sink *sink, struct error *error);

/* Forgets which symbols have been sent: for a new segment of the packed recording. */
void symbolizer_pack_restart(struct symbolizer *symbolizer);
