/*
 * Uses the kernel's own walk of the frame pointers (PERF_SAMPLE_CALLCHAIN). The kernel sees the
 * whole stack, whereas we see only a copy of its top. But it skips the caller of any function that
 * has no frame record, so its chain is trusted only while the CFI shows that each has one.
 */
#pragma once

#include "lib/unwind/frame_list.h"

/* If the chain passes through the frame at `walk`, returns its caller's index there; else 0. */
size_t chain_find_caller(const struct walk *walk);

/* Reads the return address in the record that fp points to, from the copy or from the chain. */
bool chain_read_return(const struct walk *walk, uint64_t *return_address);

/*
 * Adds the chain's entries from index `first` on, for as long as each function has a frame record.
 * From 0 the chain is all there is, as with --call-graph fp. It is then followed through compiled
 * functions without a record too, and ends only where fp may hold anything.
 */
enum unwind_stop chain_follow(struct walk *walk, size_t first, struct frame_list *list);
