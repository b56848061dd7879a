/* Sums the counter readings of a profile, by source and by CPU, and finds their ratios. */
#pragma once

#include "base/sorter.h"
#include "profile/warnings.h"
#include "report/analysis/counter_meaning.h"
#include "report/analysis/counter_tally.h"

/* A zeroed struct is empty. It borrows the profile, and uses its numbers for sources. */
struct readings {
	const struct profile *profile;
	struct counter_tally tally;
	VECTOR(struct counter_sum) totals; /* by source, over all CPUs */
	struct ratio_list ratios;
	struct sorter timeline; /* of struct profile_reading, in order of time */
	uint64_t moments;	/* distinct times of reading */
	uint64_t span;		/* the time covered by at least one reading */
};

/* Whether the recording was asked to count anything, even if the filters left no reading. */
bool readings_exist(const struct profile *profile);

/*
 * Fills zeroed `readings` from a replay, and warns of filters that cannot apply to counters. It
 * fails, saying why, if the profile has no counters or the filters leave no reading.
 */
int readings_sum(struct readings *readings, const struct profile *profile,
		 struct profile_warnings *warnings, struct error *error);
void readings_deinit(struct readings *readings);

/* Says how to record counters. Always gives -ENODATA. */
int readings_explain_absence(const char *input, struct error *error);
