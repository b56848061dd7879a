/* Sums the processes that have one name, so that thousands of commands fit a screen. */
#pragma once

#include "report/analysis/processes.h"

struct process_sum {
	const struct process *heaviest;
	uint64_t count;
	struct process_times times;
	uint64_t tree_weight; /* with that of its descendants */
	uint32_t parent;      /* an index in the same list, or PROFILE_NONE */
	uint32_t depth;
};

/* AUTO_VECTOR releases it. */
struct process_sums {
	VECTOR(struct process_sum) all;
	size_t count; /* before the limit */
};

/* Each fills a zeroed list with at most `limit` sums, and gives 0 or -ENOMEM. */

/* One sum for each name, the heaviest first. */
MUST_CHECK int process_sums_by_name(struct process_sums *sums, const struct processes *processes,
				    size_t limit);

/*
 * A tree, in which processes are summed if their ancestors have the same names too. It keeps the
 * heaviest branches. Each sum is followed by its descendants, the heaviest first.
 */
MUST_CHECK int process_sums_by_ancestry(struct process_sums *sums,
					const struct processes *processes, size_t limit);
