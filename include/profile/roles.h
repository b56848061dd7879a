/*
 * Tells a program's own functions from the code that every program has. Where a module does not
 * settle it, as with templates and static linking, this goes by the function's name.
 */
#pragma once

#include "profile/profile.h"

/* Whether the function is the C library's, or part of the C++ or Rust standard library. */
bool label_is_system_library(const struct profile *profile, const struct profile_label *label);

/* Whether the function only starts a process or a thread, and so is under all of its work. */
bool label_is_startup(const struct profile_label *label);

/* Whether a kernel function of this name hands a tracepoint or a software event to perf. */
bool kernel_function_is_tracer(const char *name);

/* Whether it is where the kernel starts to serve an interrupt or a softirq. */
bool kernel_function_enters_interrupt(const char *name);
