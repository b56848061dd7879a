/*
 * Tells functions whose identical code was folded into one, as by `ld.lld --icf=all`, from aliases,
 * which are several names for one function: `write` and `__libc_write`, or the two forms of a C++
 * constructor. An ELF file does not record the difference, so this goes by the conventions that
 * aliases follow, and by whether the file's linker can fold code at all.
 */
#pragma once

#include "lib/object/symbol_table.h"
#include "object/functions.h"

/* Whether the file was linked by lld, gold or mold. GNU ld folds nothing. Accepts NULL. */
bool folded_code_is_possible(const struct object *object);

/*
 * Finds the functions that were folded with `symbol`, the first of those at its address, other than
 * the one that is called `shown`. The names point into `text`. Returns 0 or -ENOMEM.
 */
MUST_CHECK int folded_find_names(const struct symbol_table *table,
				 const struct table_symbol *symbol, const char *shown,
				 struct buffer *text, struct other_names *others);
