/*
 * The functions of up to three ELF symbol tables, sorted by address. Names stay in the files, which
 * must outlive the table, until they are asked for. A zeroed one is empty.
 */
#pragma once

#include <gelf.h>

#include "base/buffer.h"
#include "base/cursor.h"
#include "base/start_index.h"
#include "base/vector.h"
#include "object/object.h"

enum {
	SYMBOL_SOURCES_MAX = 3
};

struct table_symbol {
	uint64_t start;
	uint32_t name; /* in its source's strings */
	uint32_t size : 27;
	uint32_t source : 2;
	uint32_t local : 1;
	uint32_t weak : 1;
	uint32_t unsized : 1; /* `size` only reaches to the next symbol or the section's end */
};

struct symbol_source {
	const struct object *object;
	struct object_extent strings; /* file offsets */
	char *copy;		      /* of the strings, with a NUL after them; or NULL */
};

struct symbol_table {
	VECTOR(struct table_symbol) symbols;
	struct start_index index;
	struct symbol_source sources[SYMBOL_SOURCES_MAX];
	uint32_t source_count;
};

/* Reads the next entry of an ELF symbol table. `wide` is true for a 64-bit file. */
GElf_Sym symbol_table_decode(struct cursor *bytes, bool wide);

/*
 * `type` is SHT_SYMTAB or SHT_DYNSYM. A missing or damaged table adds nothing. Returns 0 or
 * -ENOMEM.
 */
MUST_CHECK int symbol_table_add(struct symbol_table *table, const struct object *object,
				uint32_t type);

/* Sorts the table. Call it once, after the last symbol_table_add(). Returns 0 or -ENOMEM. */
MUST_CHECK int symbol_table_finish(struct symbol_table *table);

/* The innermost symbol that covers `address`, or NULL. It is the first of its aliases. */
const struct table_symbol *symbol_table_find(const struct symbol_table *table, uint64_t address);

/* How many symbols, from this one on, have its address. Very many count as fewer. */
size_t symbol_table_count_names(const struct symbol_table *table,
				const struct table_symbol *symbol);

/* Replaces `text` with the name of this one symbol, and returns it. */
const char *symbol_table_read_name(const struct symbol_table *table,
				   const struct table_symbol *symbol, struct buffer *text);

/* Replaces `name` with the best of the aliases. Returns 0 or -ENOMEM. */
MUST_CHECK int symbol_table_name(const struct symbol_table *table,
				 const struct table_symbol *symbol, struct buffer *name);

/*
 * Copies the string tables into memory, which pays when many names will be read. A table that is
 * large, or whose file has changed, is left in the file.
 */
void symbol_table_copy_names(struct symbol_table *table);

/* Whether all the string tables have been copied, so that naming a symbol reads no file. */
bool symbol_table_has_copies(const struct symbol_table *table);

size_t symbol_table_memory(const struct symbol_table *table);
void symbol_table_deinit(struct symbol_table *table);
