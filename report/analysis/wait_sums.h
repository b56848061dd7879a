/* Waiting time summed by cause or by pair of threads. For sums by place, see places.h. */
#pragma once

#include "profile/sites.h"
#include "profile/weights.h"

enum wait_grouping {
	WAITS_BY_CAUSE,
	WAITS_BY_WAKER, /* thread and waker; only the waits whose waker was seen */
};

/* Fields that are not a part of the grouping are copied from the heaviest entry in the sum. */
struct wait_sum {
	const char *comm;
	uint32_t thread;
	struct site site;
	struct sched_waker waker;
	struct site waker_site; /* for WAITS_BY_WAKER: the one that ended most of the waiting */
	uint64_t ns;
	uint64_t count;
};

/* AUTO_VECTOR releases it. */
struct wait_sums {
	VECTOR(struct wait_sum) sums; /* heaviest first */
	uint64_t total_ns;	      /* of all waits */
};

/* Fills zeroed `sums` with at most `limit`, from off-CPU weights. Gives 0 or -ENOMEM. */
MUST_CHECK int wait_sums_build(struct wait_sums *sums, struct site_finder *finder,
			       const struct profile_weights *weights, enum wait_grouping grouping,
			       size_t limit);
