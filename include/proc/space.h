/*
 * An address space: the executable regions of one process. The kernel does not report munmap, so a
 * region lasts until another is mapped over it, which shortens or splits it, or until the owner
 * finds that it has gone. A zeroed space is empty.
 *
 * A forked child shares its parent's regions. A change to either then copies only a few of them, so
 * that neither a fork nor a mapping costs more in a process that has many.
 */
#pragma once

#include <stdint.h>

#include "base/vector.h"

/*
 * What is mapped in a region, with a reference count. The caller embeds it in a structure of its
 * own. The pieces of a split region and forked children share it, and `release` is called when the
 * last of them goes.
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
	uint64_t generation; /* of the space, once this was mapped; proc_space_map() sets it */
};

struct proc_space {
	struct proc_node *root;
	const struct proc_region *last_found; /* or NULL */
	uint64_t generation; /* rises whenever the regions change, so that caches can tell */
	/* Stands for the code that this process generates, or is NULL. A child has its own. */
	struct proc_backing *generated;
};

/* `start` must be less than `end`. Both return 0, or -ENOMEM with nothing changed. */
MUST_CHECK int proc_space_map(struct proc_space *space, struct proc_region region);
MUST_CHECK int proc_space_unmap(struct proc_space *space, uint64_t start, uint64_t end);

/* Returns the first region that ends after `address`, or NULL. It is valid until a change. */
const struct proc_region *proc_space_next(const struct proc_space *space, uint64_t address);

/* Returns the region at `address` in the same way. */
const struct proc_region *proc_space_search(struct proc_space *space, uint64_t address);

/*
 * Like proc_space_search(), but first tries the last region found, as a frame's caller is usually
 * in the same one.
 */
static inline const struct proc_region *proc_space_find(struct proc_space *space, uint64_t address)
{
	const struct proc_region *last = space->last_found;
	if (likely(last && last->start <= address && address < last->end))
		return last;
	return proc_space_search(space, address);
}

/* Gives the parent's regions to `child`, which must be zeroed. */
void proc_space_fork(struct proc_space *child, const struct proc_space *parent);

/* Leaves it empty. */
void proc_space_deinit(struct proc_space *space);
