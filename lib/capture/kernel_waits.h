/* What the name of a kernel function says about the state of a thread that waits in it. */
#pragma once

#include "event/event.h"

/* The first two leave the answer to the function's caller. */
enum kernel_wait {
	KERNEL_WAIT_SCHEDULER,
	/* A lock, a completion or the like: uninterruptible, unless its caller is the next kind. */
	KERNEL_WAIT_PRIMITIVE,
	KERNEL_WAIT_INTERRUPTIBLE_VARIANT, /* such as mutex_lock_interruptible() */
	KERNEL_WAIT_SLEEPS,
	KERNEL_WAIT_UNINTERRUPTIBLE,
	KERNEL_WAIT_STOPS,
	KERNEL_WAIT_UNKNOWN,
};

enum kernel_wait kernel_wait_of(const char *function);

/*
 * `caller` is the innermost function that is of neither of the first two kinds, and `in_primitive`
 * says that it called one of the second. Gives TASK_BLOCKED if that does not tell.
 */
enum task_state kernel_wait_state(enum kernel_wait caller, bool in_primitive);
