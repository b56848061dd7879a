/*
 * The symbols and source lines that are known for one module, from a recording or from the module's
 * files. Either may be added at any time, and none is ever removed. Their text is kept in the
 * caller's string pool. A zeroed struct is empty.
 */
#pragma once

#include "base/range_index.h"
#include "base/string_pool.h"
#include "event/event.h"
#include "object/functions.h"

struct known_symbol {
	uint64_t start;
	uint64_t size;
	uint64_t born;	       /* for JIT code, when it was generated */
	uint64_t died;	       /* when it was moved away, or UINT64_MAX if it never was */
	uint32_t raw;	       /* its name's id in the string pool; 0 if it has no name */
	uint32_t pack_segment; /* the last segment of a packed recording that it was sent to */
	const char *made_up;   /* the symbolizer's name for it if it has none; NULL until needed */
	bool from_file;	       /* it was found on this machine, and no recording has it */
};

struct known_names {
	VECTOR(struct known_symbol) symbols;
	struct range_index ranges; /* from an address to indexes in `symbols` */
	/*
	 * Recognizes a repeat, since each segment defines its symbols again. Searching `ranges` for
	 * it would take quadratic time where a JIT compiler reuses one address many times.
	 */
	struct hash_index seen;
	VECTOR(struct event_line) levels; /* those of each address end with a zeroed one */
	struct id_map lines_at;		  /* from an address to its first index in `levels` */
	VECTOR(struct other_names) others;
	struct id_map others_at; /* from a function's start to its index in `others` */
};

/* Both ignore what they already have, and return 0 or -ENOMEM. */
MUST_CHECK int known_names_add_symbol(struct known_names *names, struct string_pool *strings,
				      const struct event_symbol *symbol, bool from_file);
MUST_CHECK int known_names_add_lines(struct known_names *names, struct string_pool *strings,
				     const struct event_lines *lines);

/* The other names of the function at `start`, or NULL. Valid until the next symbol is added. */
const struct other_names *known_names_others(const struct known_names *names, uint64_t start);

/*
 * Returns the innermost named symbol that covers `address`, or else the innermost nameless one, or
 * else NULL. The pointer is valid until the next symbol is added.
 */
struct known_symbol *known_names_symbol(const struct known_names *names, uint64_t address);

/*
 * Returns the JIT symbol that covered `address` at `time`, or NULL, and the span of time for which
 * the answer is the same. A time before every symbol's birth gets the oldest symbol, because a perf
 * map may be written long after its code has run.
 */
struct known_symbol *known_names_symbol_at(const struct known_names *names, uint64_t address,
					   uint64_t time, uint64_t *since, uint64_t *until);

/* Fills `levels` with the inline levels of `address`, innermost first, and returns their number. */
uint32_t known_names_lines(const struct known_names *names, uint64_t address,
			   struct event_line levels[EVENT_LINES_MAX]);

/*
 * The same for a MODULE_PYTHON, where only the first address of a function need have lines. The
 * address after it stands for the function's first line, the next for its second, and so on.
 */
uint32_t known_names_python_line(const struct known_names *names, uint64_t address,
				 struct event_line levels[EVENT_LINES_MAX]);

void known_names_deinit(struct known_names *names);
