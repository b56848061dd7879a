/* Looks up the symbols that a library exports, by name. */
#pragma once

#include "object/object.h"

/*
 * Sets each of `addresses` to that of the name at the same index, in one pass over .dynsym. Returns
 * false unless all of them are found.
 */
bool object_find_exports(struct object *object, const char *const *names, size_t count,
			 uint64_t *addresses);
