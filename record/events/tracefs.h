/*
 * Tracepoint ids and formats, which differ between kernels. Where tracefs is not mounted, root gets
 * a mount that no other process can see and that ends with the descriptor.
 */
#pragma once

#include "base/buffer.h"

/* Gives a descriptor for the top of tracefs, or a negative errno. */
int tracefs_open(void);

/* `name` is like "sched/sched_switch". Gives 0 or a negative errno. */
int tracefs_read_event(int tracefs, const char *name, uint64_t *id, struct buffer *format);
