/*
 * libdw sizes its table of registers by the highest number that an instruction names, and copies it
 * for each remembered state, so a few hostile bytes can take gigabytes. This looks first.
 */
#pragma once

#include "base/cursor.h"

/* `address_size` is that of DW_CFA_set_loc's operand, or 0 if it is a LEB128 number. */
bool frame_instructions_are_safe(struct cursor instructions, size_t address_size);
