/*
 * libdw sizes its table of registers by the highest number that a CFI instruction names, and copies
 * the table for each DW_CFA_remember_state. A few hostile bytes can thus make it allocate
 * gigabytes, so instructions are checked here before libdw runs them.
 */
#pragma once

#include "base/cursor.h"

/* `address_size` is that of DW_CFA_set_loc's operand, or 0 if it is a LEB128 number. */
bool frame_instructions_are_safe(struct cursor instructions, size_t address_size);
