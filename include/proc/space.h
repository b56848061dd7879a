/*
 * An address space: the executable regions of one process. The kernel does not report munmap, so a
 * region lasts until another is mapped over it, which shortens or splits it. A zeroed space is
 * empty.
 */
#pragma once

#include <stdint.h>

#include "base/vector.h"

/*
 * What is mapped in a region, with a reference count. The caller embeds it in a structure of its
 * own. The pieces of a split region and the copies in forked children share it, and `release` is
 * called when the last of them goes.
 */
struct proc_backing {
	uint64_t users;
	void (*release)(struct proc_backing *backing);
};

/* Gives up one use of it. */
void proc_backing_drop(struct proc_backing *backing);

struct proc_region {
	uint64_t start;
	uint64_t end;
	struct proc_backing *backing;
};

struct proc_space {
	VECTOR(struct proc_region) regions; /* ascending, and never overlapping */
	size_t last_found;
	uint64_t generation; /* rises whenever the regions change, so that caches can tell */
};

/* `start` must be less than `end`. Returns 0, or -ENOMEM with nothing changed. */
MUST_CHECK int proc_space_map(struct proc_space *space, struct proc_region region);

/* The index of the first region that ends after `address`, or the number of regions. */
size_t proc_space_first_ending_after(const struct proc_space *space, uint64_t address);

/* Returns the region at `address`, which is valid until the space changes, or NULL. */
const struct proc_region *proc_space_search(struct proc_space *space, uint64_t address);

/*
 * Like proc_space_search(), but first tries the last region found, as a frame's caller is usually
 * in the same one.
 */
static inline const struct proc_region *proc_space_find(struct proc_space *space, uint64_t address)
{
	if (likely(space->last_found < space->regions.count)) {
		const struct proc_region *last = &space->regions.items[space->last_found];
		if (likely(last->start <= address && address < last->end))
			return last;
	}
	return proc_space_search(space, address);
}

/* `copy` must be empty. Returns 0 or -ENOMEM. */
MUST_CHECK int proc_space_copy(struct proc_space *copy, const struct proc_space *original);

/* Leaves it empty. */
void proc_space_deinit(struct proc_space *space);
