/*
 * A precise event (PEBS, IBS) gives the address of the instruction that it counted. The registers
 * and the stack are those of the interrupt, which comes some instructions later: the skid. By then
 * the thread may have made a call, or returned. This works out which of the unwound frames were
 * there at the precise address too.
 */
#pragma once

#include "unwind/unwind.h"

enum {
	/* Where functions' extents are not known, addresses this close are taken to share one. */
	SKID_NEAR = 256
};

struct unwind_skid {
	uint32_t later_frames; /* this many of the innermost frames are not its callers */
	bool has_gap;	       /* its own caller is not known to be the next frame */
};

/* `frames`, of which there is at least one, are what unwind_stack() gave for `input`. */
struct unwind_skid unwind_undo_skid(const struct unwind_input *input, uint64_t precise_pc,
				    const struct unwind_frame *frames, uint32_t count);
