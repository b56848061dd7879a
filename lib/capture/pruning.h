/*
 * Forgets code that was unmapped. The kernel sends no record of munmap, so now and then the host is
 * asked what a process still has: soon if it has made many mappings, and otherwise rarely.
 *
 * The answer is newer than the records in hand, which may still need what has gone since. So it is
 * kept until every record from before it has been taken, and it does not apply to regions that were
 * mapped meanwhile.
 */
#pragma once

#include "lib/capture/thread.h"

/* What one process had mapped. */
struct code_listing {
	uint32_t pid;
	uint64_t image;
	uint64_t generation; /* of its space, when the host was asked */
	struct capture_ranges code;
};

/* A zeroed one is ready for use. */
struct pruning {
	VECTOR(struct code_listing) listings;
	uint64_t due; /* when those are applied, and more are asked for */
};

/* See capture_prune(). Returns 0 or -ENOMEM. */
int pruning_poll(struct pruning *pruning, const struct capture_host *host, struct proc_tasks *tasks,
		 uint64_t horizon);
void pruning_deinit(struct pruning *pruning);
