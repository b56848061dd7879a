/*
 * Rules for the few pieces of every runtime that have no CFI and no ordinary frame: the entries of
 * threads and fibers, the tail of clone(), and signal trampolines. They are recognised by their
 * instructions.
 */
#pragma once

#include "object/object.h"

/*
 * The rule for an address that has no CFI, or only Go's. It is CFI_NONE if the code is not known.
 */
struct cfi_rule known_code_rule(struct object *object, uint64_t address);

/* Whether `address` is in a signal trampoline, and if so its row. */
bool known_code_signal_row(struct object *object, uint64_t address, struct cfi_row *row);
