/*
 * What a file may cost its reader, given its size as stored: a fixed amount, and some more for each
 * byte. So large files are never refused, and small ones are cheap. docs/limits.md explains each.
 */
#pragma once

#include <stdint.h>

#include "base/error.h"

/* Bytes, once every layer of compression is undone. */
static inline uint64_t budget_unpacked(uint64_t stored)
{
	return (256 << 20) + 2000 * stored;
}

/* Events that are read; and, apart from those, nodes of a call tree. */
static inline uint64_t budget_items(uint64_t stored)
{
	return (4 << 20) + 100 * stored;
}

/* Frames, over all the stacks of a result. */
static inline uint64_t budget_frames(uint64_t stored)
{
	return 16 * budget_items(stored);
}

/* Gives -E2BIG, and says that there are over `most` of `what`. */
int budget_refuse(uint64_t most, const char *what, uint64_t stored, struct error *error);

/* Gives 0 or -E2BIG. */
int budget_check_unpacked(uint64_t unpacked, uint64_t stored, struct error *error);
