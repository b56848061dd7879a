/* Evaluates the DWARF expressions of a CFI row against a frame's registers and the stack copy. */
#pragma once

#include "lib/unwind/walk.h"

/*
 * `cfa` is NULL while the CFA itself is evaluated. Returns STEP_TAKEN, or why there is no result.
 */
enum unwind_stop expression_evaluate(const struct walk *walk, const struct cfi_row *row,
				     struct cfi_value expression, const uint64_t *cfa,
				     uint64_t *result);
