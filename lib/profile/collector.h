/*
 * The consumer of a replay that makes a profile. It sums the selected samples and intervals by
 * thread and stack, and gives the profile its threads, sources and losses.
 */
#pragma once

#include "lib/profile/sums.h"

/* Replays the profile's recording. The stacks in `sums` are still as they were recorded. */
int collect(struct profile *profile, struct sums *sums, struct error *error);
