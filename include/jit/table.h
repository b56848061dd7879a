/*
 * The names of one process's generated code, and the addresses that were recorded in it. Either
 * may come first. Only names that cover a recorded address are ever sent. When the table is full
 * it forgets the older names that cover none. It makes no system calls. Zeroed is empty.
 *
 * The functions that take no `struct error` give 0 or -ENOMEM.
 */
#pragma once

#include "base/buffer.h"
#include "base/range_index.h"
#include "event/event.h"

enum {
	JIT_NAME_MAX = 4096, /* bytes; a longer name is cut */
	JIT_ENTRIES_MAX = 1 << 18,
	JIT_NAME_BYTES_MAX = 24 << 20,
};

struct jit_code {
	uint64_t start;
	uint64_t size;
	uint64_t born;
	bool born_is_guess;
};

struct jit_entry {
	struct jit_code code;
	uint64_t died;
	uint32_t name; /* in `names` */
	bool sent;
};

struct jit_table {
	VECTOR(struct jit_entry) entries;
	struct buffer names;
	struct range_index ranges;
	struct id_map latest_at; /* start -> entry */
	struct id_map addresses; /* -> how far it has been named */
	bool changed;		 /* since names were last sent */
	uint64_t forgotten;	 /* names */
};

/* `name` need not end in a NUL. */
MUST_CHECK int jit_table_add(struct jit_table *table, struct jit_code code, const char *name,
			     size_t length);
/* The code at `from` has moved, with its name. */
MUST_CHECK int jit_table_move(struct jit_table *table, uint64_t from, struct jit_code code);
MUST_CHECK int jit_table_record(struct jit_table *table, uint64_t address);

/* For a process that was forked at `time`: names its nameless addresses as they were then. */
MUST_CHECK int jit_table_inherit(struct jit_table *table, const struct jit_table *parent,
				 uint64_t time);

/* Sends the EVENT_SYMBOLs that are due, and a tally of the addresses whose names rest on a guess.
 */
int jit_table_send(struct jit_table *table, uint32_t module, const struct event_sink *sink,
		   struct error *error);

/* For a new segment. Addresses that have no name yet stay recorded. */
MUST_CHECK int jit_table_restart(struct jit_table *table);
void jit_table_deinit(struct jit_table *table);
