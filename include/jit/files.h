/*
 * Parses the two kinds of file in which a JIT compiler names its code, into a table. Both grow
 * while they are read, so a parser takes what is whole and says how many bytes that was; the caller
 * offers the rest again, with what follows. Offer at least JIT_PIECE_MIN bytes while the file has
 * them. The bytes are untrusted. Both give 0 or -ENOMEM.
 */
#pragma once

#include "jit/table.h"

enum {
	JIT_PIECE_MIN = 2 * JIT_NAME_MAX
};

/*
 * perf-PID.map has lines of "START SIZE NAME", and no times. The caller says when the bytes were
 * written, as near as it knows, and the lines are spread over that span in their order.
 */
struct jit_map {
	uint64_t since;
	uint64_t until;
	uint64_t last_born;
	bool in_long_line;
};

MUST_CHECK int jit_map_parse(struct jit_map *map, struct jit_table *table, const void *bytes,
			     size_t size, size_t *taken);

/* jit-PID.dump has timed records. Its copies of the code and its line tables are skipped. */
struct jit_dump {
	bool started;
	bool timed;   /* by CLOCK_MONOTONIC, rather than by a counter of the CPU */
	bool refused; /* it is no jitdump, or has the other byte order */
	uint64_t skip;
	uint64_t untimed_count;
};

MUST_CHECK int jit_dump_parse(struct jit_dump *dump, struct jit_table *table, const void *bytes,
			      size_t size, size_t *taken);
