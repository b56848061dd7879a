/* Reads a byte from each page of a target's stack, which maps those that were never touched. */
#pragma once

#include <stdint.h>

/* The `map_stack` of capture/host.h. A failure only leaves the pages as they were. */
void stack_pages_map(void *context, uint32_t tid, uint64_t from, uint64_t to);
