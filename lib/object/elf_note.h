/* Reads ELF notes, whether they come from a file or from the kernel's copy of them in /sys. */
#pragma once

#include "base/cursor.h"

/*
 * Finds the first note with this owner ("GNU") and type, and sets `value` to its contents. Each
 * name and value in `notes` is padded to a multiple of `alignment`, which is 4 or 8.
 */
bool elf_note_find(struct cursor notes, size_t alignment, const char *owner, uint32_t type,
		   struct cursor *value);
