/*
 * Uses the kernel's own walk of the frame pointers (PERF_SAMPLE_CALLCHAIN). The kernel sees the
 * whole stack, whereas we see only a copy of its top. But it skips the caller of any function that
 * has no frame record, so its chain is trusted only while the CFI shows that each has one.
 */
#pragma once

#include "lib/unwind/walk.h"

/* The frames found so far. */
struct frame_list {
	struct unwind_frame *frames;
	uint32_t count;
	uint32_t capacity;
};

/* Adds the frame that `walk` has located. False if there is no room. */
static inline bool frame_list_add(struct frame_list *list, const struct walk *walk)
{
	if (unlikely(list->count == list->capacity))
		return false;
	bool knows_sp = walk_knows(walk, walk->abi.sp) && !walk->sp_is_too_low;
	list->frames[list->count++] = (struct unwind_frame){
		walk_lookup_address(walk), knows_sp ? walk_sp(walk) : 0, walk->site.tag};
	return true;
}

/* If the chain passes through the frame at `walk`, returns its caller's index there; else 0. */
size_t chain_find_caller(const struct walk *walk);

/*
 * Adds the chain's entries from index `first` on, for as long as each function has a frame record.
 * From 0 the whole chain is taken on trust, since it is all there is with --call-graph fp.
 */
enum unwind_stop chain_follow(struct walk *walk, size_t first, struct frame_list *list);
