/* Shares out measured time among the stacks that stand for it. Each gives 0 or -ENOMEM. */
#pragma once

#include "lib/profile/sums.h"
#include "profile/share.h"

/* Divides each borrower's time among its donors' stacks, in proportion to the donors' time. */
int share_subsampled_waits(struct sums *sums);

/*
 * Before this, all running time is in sums of ENTRY_UNSAMPLED. It moves that time to the samples of
 * the same thread, and to ENTRY_LOST and ENTRY_KERNEL. Sums may be left empty and out of the index.
 */
int share_running_time(struct sums *sums, const struct profile *profile);
