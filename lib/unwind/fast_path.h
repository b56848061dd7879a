/* The unwinder's quick way through ordinary frames. */
#pragma once

#include "lib/unwind/chain.h"

/* Adds frames, and moves `walk` past them, until one is unusual. That may be the first. */
void fast_path_walk(struct walk *walk, struct frame_list *list);
