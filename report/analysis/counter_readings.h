/* The counters of a loaded profile, summed. */
#pragma once

#include "profile/warnings.h"
#include "report/analysis/counter_meaning.h"
#include "report/analysis/counter_tally.h"

/* Zeroed is empty. Sources are indexes in the profile. */
struct readings {
	const struct profile *profile;
	struct counter_tally tally;
	VECTOR(struct counter_sum) totals; /* by source, over all CPUs */
	struct ratio_list ratios;
	VECTOR(struct profile_reading) timeline; /* in order of time */
	uint64_t span;				 /* the time that they cover */
};

bool readings_exist(const struct profile *profile);

/* Fails, saying why, if the filters leave no reading or cannot apply to counters. */
int readings_sum(struct readings *readings, const struct profile *profile,
		 struct profile_warnings *warnings, struct error *error);
void readings_deinit(struct readings *readings);

/* Says how to record counters. Always gives -ENODATA. */
int readings_explain_absence(const char *input, struct error *error);
