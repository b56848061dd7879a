/* Follows x86-64 instructions as far as is needed to see what they do to sp and fp. */
#pragma once

#include "lib/unwind/cpu.h"

/* The size of a ModRM byte with what follows it. `sib` is the next byte. */
size_t x86_operand_size(uint8_t modrm, uint8_t sib);

/* The `measure_frame` of struct unwind_cpu. */
bool x86_measure_frame(const uint8_t *bytes, size_t size, uint64_t *frame_size);

/*
 * Looks ahead from `pc` for an instruction that shows that no frame is set up: a return, a tail
 * call, or the prologue's own setting of fp. It gives up at a call, and at anything that changes fp
 * or that it does not know.
 */
bool x86_look_ahead(struct code code, uint64_t pc, bool interrupted, struct return_slot *slot);
