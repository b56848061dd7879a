/*
 * Parses the two kinds of file in which a JIT compiler names its code, into a jit_table. The caller
 * reads the files; their bytes are not trusted.
 *
 * Both files grow while they are read. So a parser takes only whole lines or records, and sets
 * `taken` to the number of bytes that it used. The caller passes the rest again next time, together
 * with what follows, and must pass at least JIT_PIECE_MIN bytes if the file has that many left.
 * Both parsers return 0 or -ENOMEM.
 */
#pragma once

#include "jit/table.h"

enum {
	JIT_PIECE_MIN = 2 * JIT_NAME_MAX
};

/*
 * perf-PID.map has lines of "START SIZE NAME", and no times. The caller sets `since` and `until` to
 * the span in which the bytes were written, as nearly as it knows. Each line then gets a time
 * within that span, in proportion to its position among the bytes.
 */
struct jit_map {
	uint64_t since;
	uint64_t until;
	uint64_t last_born;
	bool in_long_line; /* the rest of a line that was too long is being skipped */
};

MUST_CHECK int jit_map_parse(struct jit_map *map, struct jit_table *table, const void *bytes,
			     size_t size, size_t *taken);

/* jit-PID.dump has timed records. Its copies of the code and its line tables are skipped. */
struct jit_dump {
	bool started;
	bool timed;		/* its times are CLOCK_MONOTONIC's, and not a CPU counter's */
	bool refused;		/* it is not a jitdump, or has the other byte order */
	uint64_t skip;		/* bytes of the current record that are still to be passed over */
	uint64_t untimed_count; /* stands in for the time when the file is not `timed` */
};

MUST_CHECK int jit_dump_parse(struct jit_dump *dump, struct jit_table *table, const void *bytes,
			      size_t size, size_t *taken);
