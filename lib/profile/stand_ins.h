/*
 * Lets samples stand in for what a recording lacks. Whether they must is known only once all of it
 * has been read, so this corrects the sums afterwards.
 *
 * - If the event that stood for running has no samples, another event's samples take its place.
 * - If there are no switches, the samples of `perf record --off-cpu` give the waits, and those of
 *   the CPU give the running time.
 */
#pragma once

#include "lib/profile/sums.h"

/* The profile must have its sources. Gives 0 or -ENOMEM. */
int stand_ins_apply(struct sums *sums, const struct profile *profile);
