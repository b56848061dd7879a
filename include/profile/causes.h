/* Tells what a thread waited for from the names of the functions on its stack. */
#pragma once

#include <stdbool.h>

enum wait_cause {
	CAUSE_UNKNOWN, /* there is no stack */
	CAUSE_OTHER,
	CAUSE_CPU,
	CAUSE_LOCK,
	CAUSE_CONDITION, /* a condition variable or a semaphore */
	CAUSE_FUTEX,	 /* one of those two, with no frame to say which */
	CAUSE_TIMER,
	CAUSE_DISK,
	CAUSE_PIPE,
	CAUSE_NETWORK,
	CAUSE_CHILD,
	CAUSE_POLL,
	CAUSE_TERMINAL,
	CAUSE_SIGNAL,
	CAUSE_IO, /* a read or a write, with no kernel stack to say what it was on */
	CAUSE_STOPPED,
	CAUSE_GIL, /* Python's global interpreter lock */
	CAUSE_COUNT,
};

const char *cause_name(enum wait_cause cause);

/* Whether it is a read or a write of a socket, a pipe or the like. */
static inline bool cause_is_transfer(enum wait_cause cause)
{
	return cause == CAUSE_NETWORK || cause == CAUSE_PIPE || cause == CAUSE_IO;
}

/* For a function of the kernel, or else of libc. Gives CAUSE_OTHER if its name shows no cause. */
enum wait_cause cause_of_function(const char *name, bool in_kernel);
