/*
 * Cuts from the stacks of waits and wakers what belongs to neither: the kernel's tracing code at
 * the leaf, and at the root of an interrupt, the task that it happened to interrupt. Only names
 * show where those begin, and the recorder does not have them in time.
 */
#pragma once

#include "lib/profile/sums.h"
#include "symbol/symbolizer.h"

/* Changes the sums and the timeline. */
int trim_wait_stacks(struct profile *profile, struct symbolizer *symbolizer, struct sums *sums,
		     struct error *error);
