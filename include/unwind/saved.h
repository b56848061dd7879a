/*
 * Recovers the callee-saved registers of frames that have been unwound already. Unwinding itself
 * needs only sp and fp, but an interpreter keeps its own state in the others.
 */
#pragma once

#include "unwind/unwind.h"

/* Where the frame keeps its caller's registers, or NULL if that is not known. */
const struct cfi_saves *unwind_find_saves(const struct unwind_input *input,
					  const struct unwind_frame *frame);

/*
 * Turns the registers of `frame` into those of `caller`. Both must have their sp. A register is
 * unknown afterwards unless it is callee-saved, and was either left alone or saved within the copy.
 * Code with no CFI is taken to have left them alone.
 */
void unwind_restore_saved(const struct unwind_input *input, const struct unwind_frame *frame,
			  const struct unwind_frame *caller, struct unwind_registers *registers);
