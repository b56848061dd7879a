/*
 * Tells what a Python thread waits for. The interpreter builds locks, queues, events and joins on
 * one kind of semaphore, so the system call does not say. Its callers do: the interpreter's where
 * they have names, and the standard library's Python functions in any build.
 */
#pragma once

#include "profile/sites.h"

/* The depth of the C library's function through which a recorded path waits for the GIL, or 0. */
size_t python_find_gil_wait(const struct profile *profile, const struct profile_path *path);

/* Whether it is one of the standard library's functions that do nothing but wait. */
bool python_is_wait_wrapper(const struct profile_label *label);

/*
 * Corrects the cause of a site. The C library's frames begin at depth `library` of the recorded
 * path. It says whether the cause is settled, so that the callers' names need not be consulted.
 */
bool python_settle_cause(const struct profile *profile, const struct profile_path *path,
			 size_t library, struct site *site);
