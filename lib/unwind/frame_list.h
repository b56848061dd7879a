/* The frames that the unwinder has found so far. */
#pragma once

#include "lib/unwind/walk.h"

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
