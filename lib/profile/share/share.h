/* Shares out measured time among the stacks that stand for it (docs/weights.md). */
#pragma once

#include "lib/profile/sums.h"

/*
 * Thinned waits take their stacks from drawn ones of the same thread and stratum: of like kind and
 * length. Gives 0 for a wait that neither takes a stack nor lends its own.
 */
uint8_t share_stratum(const struct sched_interval *wait);

/* Gives 0 or -ENOMEM. */
int share_subsampled_waits(struct sums *sums);

/*
 * Until now, all running time is in sums of ENTRY_UNSAMPLED. Moves it to the samples of the same
 * thread, and to ENTRY_LOST and ENTRY_KERNEL. Sums may be left empty, and out of the index. Gives 0
 * or -ENOMEM.
 */
int share_running_time(struct sums *sums, const struct profile *profile);

/* The running time for which one sample stands, or 0 if that is unknown. */
uint64_t share_sample_time(const struct profile_source *source);
