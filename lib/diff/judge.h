/* Sums a comparison by function, and tells real changes from noise. */
#pragma once

#include "diff/diff.h"

/* Fills in `noise` and the rankings from the tree and its nodes. Gives 0 or -ENOMEM. */
int diff_judge(struct profile_diff *diff, const struct profile *after);

/* Looks for growth of more than `allowed` percent. Gives 0 or -ENOMEM. */
int diff_find_regression(const struct profile_diff *diff, double allowed,
			 struct regression *regression);
