/*
 * Matches the names that a JIT compiler gives to its code with the addresses that were sampled in
 * that code, for one process. Either may come first. A compiler names far more code than is ever
 * sampled, so only the names that cover a recorded address are sent to the recording.
 *
 * The table owns copies of the names. When it is full, it forgets the older names that cover no
 * recorded address. It makes no system calls. A zeroed table is empty.
 *
 * The functions that take no `struct error` return 0 or -ENOMEM.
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
	uint64_t born;	    /* when the code was generated */
	bool born_is_guess; /* the file that named it has no usable times */
};

struct jit_entry {
	struct jit_code code;
	uint64_t died; /* when the code was moved away; 0 if it never was */
	uint32_t name; /* an offset in `names` */
	bool sent;     /* to the current segment */
};

struct jit_table {
	VECTOR(struct jit_entry) entries;
	struct buffer names;
	struct range_index ranges;
	struct id_map latest_at; /* from a start address to the newest entry there */
	struct id_map addresses; /* from a recorded address to its enum address_state */
	bool changed;		 /* something was added since names were last sent */
	uint64_t forgotten;	 /* how many names were dropped to make room */
	uint64_t ended;		 /* if not 0, code that is known to be newer than this is ignored */
};

/* Names a piece of code. `name` need not end in a NUL. */
MUST_CHECK int jit_table_add(struct jit_table *table, struct jit_code code, const char *name,
			     size_t length);
/* Notes that the code which started at `from` has moved to `code`, and keeps its name. */
MUST_CHECK int jit_table_move(struct jit_table *table, uint64_t from, struct jit_code code);
/* Notes that a recorded stack has this address. */
MUST_CHECK int jit_table_record(struct jit_table *table, uint64_t address);

/*
 * A child that was forked at `time` runs its parent's code. This gives each of its nameless
 * addresses the name that the parent had for it then.
 */
MUST_CHECK int jit_table_inherit(struct jit_table *table, const struct jit_table *parent,
				 uint64_t time);

/* Whether any recorded address has a name. */
bool jit_table_names_any(const struct jit_table *table);

/*
 * Sends an EVENT_SYMBOL for each name that covers a recorded address and has not been sent yet. It
 * also sends a tally of the addresses that were reused at a time which is only a guess.
 */
int jit_table_send(struct jit_table *table, uint32_t module, const struct event_sink *sink,
		   struct error *error);

/*
 * Starts a new segment, to which names must be sent again. The recorded addresses are forgotten,
 * except for those that are still waiting for a name.
 */
MUST_CHECK int jit_table_restart(struct jit_table *table);
void jit_table_deinit(struct jit_table *table);
