/* The symbols and lines that are known for one module. Zeroed is empty. */
#pragma once

#include "base/range_index.h"
#include "base/start_index.h"
#include "base/string_pool.h"
#include "event/event.h"

struct known_symbol {
	uint64_t start;
	uint64_t size;
	uint64_t born;
	uint64_t died;	     /* UINT64_MAX if it never did */
	uint32_t raw;	     /* in the strings; 0 if only the extent is known */
	uint32_t pack_round; /* in which it was last sent */
	const char *shown;   /* its name in a profile; NULL until it is needed */
};

struct known_lines {
	uint32_t first;
	uint32_t count;
};

struct sorted_symbol {
	uint64_t start;
	uint32_t id;
	bool overlaps; /* one before it */
};

struct known_names {
	VECTOR(struct known_symbol) symbols;
	struct hash_index symbol_index;
	struct range_index ranges;
	VECTOR(struct sorted_symbol) sorted; /* a shortcut, good while it has all the symbols */
	struct start_index starts;	     /* of `sorted` */
	size_t slow_lookups;		     /* since the latest symbol */
	VECTOR(struct event_line) levels;
	VECTOR(struct known_lines) lines;
	struct id_map lines_at;
};

/* Both keep their text in `strings`, ignore repeats, and give 0 or -ENOMEM. */
MUST_CHECK int known_names_add_symbol(struct known_names *names, struct string_pool *strings,
				      const struct event_symbol *symbol);
MUST_CHECK int known_names_add_lines(struct known_names *names, struct string_pool *strings,
				     const struct event_lines *lines);

/* The innermost named symbol at `address`, else the innermost extent, else NULL. */
struct known_symbol *known_names_symbol(struct known_names *names, uint64_t address);

/*
 * The JIT symbol that was there at `time`, or NULL, and the span of time that has this answer.
 * Before any is born it is the first to be: a map may be written long after its code has run.
 */
struct known_symbol *known_names_symbol_at(const struct known_names *names, uint64_t address,
					   uint64_t time, uint64_t *since, uint64_t *until);

/* Gives the count, 0 if there are none. */
uint32_t known_names_lines(const struct known_names *names, uint64_t address,
			   const struct event_line **levels);

void known_names_deinit(struct known_names *names);
