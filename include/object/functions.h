/*
 * Finds the function around an address of an ELF file, as an EVENT_SYMBOL. In order of trust: a
 * sized symbol, a PLT stub ("puts@plt"), Go's own table, a symbol with no size, and the nameless
 * extent that the CFI gives. Symbols come from .symtab, .dynsym, MiniDebugInfo and a debug file.
 *
 * It opens no files. It keeps 16 bytes for each function, and reads a name when it is asked for.
 */
#pragma once

#include "base/id_map.h"
#include "event/event.h"
#include "object/object.h"

struct function_finder;

enum {
	OTHER_NAMES_MAX = 8
};

/* The other functions whose identical code a linker folded into a function's. */
struct other_names {
	uint32_t count;
	const char *names[OTHER_NAMES_MAX]; /* "" stands for any that are not listed */
};

/* Whether the file has a .symtab, in which case a debug file would add no names. */
bool function_finder_has_all_names(const struct object *object);

/* Borrows both objects; one of them may be NULL. Returns NULL when memory runs out. */
struct function_finder *function_finder_create(struct object *object, struct object *debug);
void function_finder_destroy(struct function_finder *finder);
DEFINE_DESTROY_GUARD(function_finder)

/*
 * Fills in `start`, `size` and `name`, which is "" if only the extent is known and is valid until
 * the next call. Returns 1, 0 if nothing is known, or -ENOMEM.
 */
MUST_CHECK int function_finder_find(struct function_finder *finder, uint64_t address,
				    struct event_symbol *symbol);

/* Those of the function that was found last, valid until the next call. Returns 0 or -ENOMEM. */
MUST_CHECK int function_finder_other_names(struct function_finder *finder,
					   struct other_names *others);

/*
 * Sends the EVENT_SYMBOL that covers `address`, and one for each of its other names, unless they
 * were sent since the last restart.
 */
int function_finder_send(struct function_finder *finder, uint32_t module, uint64_t address,
			 const struct event_sink *sink, struct error *error);

/* Forgets which symbols have been sent, for a new segment. */
void function_finder_restart(struct function_finder *finder);

/* Bytes in use, roughly. */
size_t function_finder_memory(const struct function_finder *finder);
