/*
 * Go runs C code, system work and signal handlers on a stack of the thread's own, so the
 * goroutine's frames are not in the copy. The kernel's chain has them, except for one: the caller
 * of a function that keeps no frame record, as asmcgocall and systemstack before Go 1.21.
 */
#pragma once

#include "lib/unwind/frame_list.h"

/* Whether `walk` is in Go code that has no record, and whose return address is on another stack. */
bool other_stack_hides_caller(const struct walk *walk);

/*
 * Moves `walk`, which is the last frame of `list`, to that caller. `outer_return` is the return
 * address in the record that fp points to, and so the caller's own. The new walk is located, and
 * has only a lower bound for sp. Returns false if the caller cannot be told.
 */
bool other_stack_guess_caller(struct walk *walk, const struct frame_list *list,
			      uint64_t outer_return);
