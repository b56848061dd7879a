/* The unwinder's fast path, for the ordinary frames that make up nearly all of a stack. */
#pragma once

#include "lib/unwind/chain.h"

/*
 * Adds frames and moves `walk` past them, until it reaches one that it cannot handle. That may be
 * the first, and then nothing changes.
 */
void fast_path_walk(struct walk *walk, struct frame_list *list);
