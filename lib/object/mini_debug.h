/* MiniDebugInfo: a small ELF file of function symbols, packed with xz into .gnu_debugdata. */
#pragma once

#include "object/object.h"

enum {
	MINI_DEBUG_BYTES_PER_SYMBOL = 80 /* unpacked, with a typical name */
};

/* Sets `mini` to NULL if there is none, or it is damaged or too large. Returns 0 or -ENOMEM. */
MUST_CHECK int mini_debug_open(const struct object *object, struct object **mini);
