/*
 * Reads the state and the stacks of a blocked thread without stopping or waking it. The thread may
 * run at any moment, so what is read counts only once the switch records show that it did not.
 */
#pragma once

#include "record/waits/thread_files.h"

enum {
	SNAPSHOT_STACK_SIZE = 256 << 10,
	SNAPSHOT_DEEP_STACK_SIZE = 8 << 20, /* the usual limit of a stack */
};

/* Zeroed is ready. */
struct snapshot_reader {
	bool no_kernel_stacks;
	bool was_refused; /* some thread's registers or memory were closed to us */
	struct thread_kernel_stack kernel;
	uint8_t stack[SNAPSHOT_DEEP_STACK_SIZE]; /* only what is used takes memory */
};

/* False if the thread is not blocked. `snapshot` points into the reader until the next call. */
bool snapshot_read(struct snapshot_reader *reader, struct capture_wait wait,
		   struct capture_snapshot *snapshot);
