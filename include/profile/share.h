/* What a sample or a subsampled wait stands for (docs/weights.md and docs/waiting.md). */
#pragma once

#include "profile/profile.h"

/*
 * In a storm of switches only a subsample of the short waits gets a stack. The others borrow theirs
 * from donors: waits of the same thread and stratum that did get one. A stratum is a kind of wait
 * and a band of lengths. Gives 0 for a wait that is neither a donor nor a borrower.
 */
uint8_t share_stratum(const struct sched_interval *wait);

/*
 * The same for the stack of the wait's waker. Its donors also have the same waker, so a stack never
 * passes from one thread to another.
 */
uint8_t share_waker_stratum(const struct sched_interval *wait);

/* The running time for which one sample stands, or 0 if that is unknown. */
uint64_t share_sample_time(const struct profile_source *source);
