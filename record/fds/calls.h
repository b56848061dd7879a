/* The system calls of this machine that wait on descriptors, or change what they mean. */
#pragma once

#include "base/buffer.h"
#include "capture/fds.h"

extern const struct fd_call fd_call_table[FD_CALL_NUMBERS];

/* Appends the filter with which the raw_syscalls tracepoints report those that are traced. */
void fd_calls_add_filter(struct buffer *filter);
