/* The instructions of the function being unwound, whether they are in a file or were generated. */
#pragma once

#include <string.h>

#include "unwind/unwind.h"

enum {
	CODE_BEFORE = 16, /* bytes of a window that come before its address */
	CODE_AFTER = UNWIND_CODE_WINDOW - CODE_BEFORE,
};

struct code {
	struct object *object;		  /* if this is set, addresses are link-time ones */
	const struct unwind_input *input; /* reads generated code; needed only without an object */
};

/*
 * Reads the code on both sides of `address` into `window`, and returns a pointer to the byte at
 * `address`. Bytes that cannot be read are zero.
 */
static inline const uint8_t *code_around(struct code code, uint64_t address,
					 uint8_t window[UNWIND_CODE_WINDOW])
{
	uint64_t start = address - CODE_BEFORE;
	memset(window, 0, UNWIND_CODE_WINDOW);
	if (!code.object && code.input->read_code)
		code.input->read_code(code.input->context, start, window);
	for (size_t skip = 0; code.object && skip <= CODE_BEFORE; skip++)
		if (object_read_code(code.object, start + skip, window + skip,
				     UNWIND_CODE_WINDOW - skip))
			break;
	return window + CODE_BEFORE;
}
