/*
 * Shares out the waits for Python's GIL among the threads and functions that held it. It needs a
 * timeline and wakers.
 *
 * A wait's own waker does not tell. The waiter wakes itself every 5 ms to ask for the GIL, and it
 * may be passed over for another. But a thread that lets go of the GIL wakes one of those that want
 * it, and all the waiting in that process since the hand-over before was for that thread.
 */
#pragma once

#include "profile/sites.h"
#include "profile/timeline.h"

struct gil_holder {
	const char *comm;
	const char *function; /* the Python function in which it let go; NULL if that is unknown */
	uint64_t ns;	      /* that other threads waited */
};

/* AUTO_VECTOR releases it. */
struct gil_holders {
	VECTOR(struct gil_holder) all; /* heaviest first */
	uint64_t total_ns;	       /* it includes the waits that no hand-over followed */
};

MUST_CHECK int gil_holders_find(struct gil_holders *holders, const struct profile_matcher *matcher,
				struct site_finder *finder, struct error *error);
