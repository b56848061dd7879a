/* How code that makes no system calls asks for the memory of another process. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

enum {
	REMOTE_RANGES_MAX = 1024 /* in one read */
};

struct remote_range {
	uint64_t address;
	size_t size;
};

/*
 * Copies ranges of a live thread's memory to `bytes`, one after another, and stops at the first
 * page that cannot be read. Returns the number of bytes, or a negative errno: -ESRCH if the thread
 * has gone, and -EPERM if it may not be read.
 */
typedef ssize_t remote_read_fn(void *context, uint32_t tid, const struct remote_range *ranges,
			       size_t count, void *bytes);
