/*
 * Rules for Go's code. Its CFI does not say where the frame pointer is saved, does not follow a
 * change of stacks, and is often stripped. So Go is unwound by its frame pointers, and its own
 * table of functions tells where those cannot simply be followed.
 */
#pragma once

#include "object/abi.h"
#include "object/go.h"

/* Returns false if the table does not cover `address`, as in C code or a very old Go program. */
bool go_rule_find(struct object *object, uint64_t address, const struct abi *abi,
		  struct cfi_rule *rule);
