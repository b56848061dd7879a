/* Opens the inputs that the flags name, and makes the profile that they select. */
#pragma once

#include "cli/reading.h"
#include "profile/profile.h"

enum load_purpose {
	LOAD_SUMS,     /* the profile is all that is needed */
	LOAD_TIMELINE, /* the recording will be replayed again */
	LOAD_BASE,     /* the sums of what --diff names, under the same filters */
};

/*
 * Where no flag chose a weight and the input is a sum of waits, such as bcc's offcputime prints,
 * makes that the weight. Call it once the recording has been loaded.
 */
void profile_fit_weight(struct profile_options *options, const struct recording *recording);

/*
 * Fills a zeroed recording and a zeroed profile, which borrow the options and must be released even
 * after a failure.
 */
int profile_load(struct profile *profile, struct recording *recording,
		 const struct profile_options *options, enum load_purpose purpose,
		 struct error *error);
