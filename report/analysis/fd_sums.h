/* Waiting time summed by what it was on, and by the name of the thread. */
#pragma once

#include "profile/profile.h"

struct fd_sum {
	const char *comm;
	uint32_t fd; /* in the recording's `fds` */
	bool idle;   /* all the threads that waited so are */
	uint64_t ns;
	uint64_t count;
};

/* AUTO_VECTOR releases it. */
struct fd_sums {
	VECTOR(struct fd_sum) sums; /* heaviest first, and those of idle threads last */
	uint64_t total_ns;
	uint64_t unknown_ns; /* the part of that which has no name */
};

/* Fills zeroed `sums` with the waits that pass the filters. Gives 0 or -ENOMEM. */
MUST_CHECK int fd_sums_build(struct fd_sums *sums, const struct profile *profile);
