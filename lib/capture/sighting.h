/*
 * A thread's stack as it was seen at one time, from its entry inwards. It comes from a sample whose
 * stack was complete, or from a read of the live thread. Zeroed is empty.
 */
#pragma once

#include "base/vector.h"
#include "unwind/unwind.h"

#define NO_LINK UINT32_MAX

struct sighting {
	VECTOR(struct unwind_frame) frames; /* outermost first, so sp falls; an index is a level */
	uint64_t time;
	bool is_read;
	uint32_t link; /* the level at which a sample was last linked to it, or 0 */
	/* For a read: every level from this one inwards is known to call the next directly. */
	uint32_t direct_from;
};

/*
 * Replaces the frames from `level` on. `frames` are innermost first, as the unwinder gives them.
 * Only those that lie one above the other up to the last are taken: an arm64 leaf shares its
 * caller's sp, and a signal handler may be on another stack. Returns 0 or -ENOMEM.
 */
int sighting_set(struct sighting *sighting, uint32_t level, const struct unwind_frame *frames,
		 uint32_t count);

/* How many levels, from the outermost, are the same in both. */
uint32_t sighting_shared(const struct sighting *a, const struct sighting *b);

/*
 * Finds the level that has the sp and pc of `frames[0]`. The other `count - 1` frames are its
 * callers, which must be there too, with at least one more beyond them. Otherwise gives NO_LINK.
 */
uint32_t sighting_link(const struct sighting *sighting, const struct unwind_frame *frames,
		       uint32_t count);

static inline bool frames_are_same(const struct unwind_frame *a, const struct unwind_frame *b)
{
	return a->pc == b->pc && a->sp == b->sp;
}
