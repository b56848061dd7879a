/*
 * Compares one weight of two profiles (docs/comparing.md). The result is a call tree with the
 * stacks of both, and lists of the functions, in which each change is marked as significant or as
 * noise. Frames are matched by name, since addresses differ between builds, and functions that
 * share a name as profile/identity.h describes. A comparison owns its tree and borrows strings from
 * both profiles.
 */
#pragma once

#include "profile/warnings.h"
#include "tree/tree.h"

/* Whether the profile is its own base, as one read from folded lines with two weights is. */
bool profile_is_comparison(const struct profile *profile);

/* In the tree's unit. With --normalize, `before` is scaled to the same total as `after`. */
struct diff_change {
	uint64_t before;
	uint64_t after;
	double variance; /* of their difference, from sampling alone */
};

struct diff_node {
	struct diff_change self;
	struct diff_change total;
};

struct diff_function {
	const struct profile_label *label;
	struct diff_change change;
	bool significant;
	double excess;	/* the change, less what the change of the whole would explain */
	double size;	/* of the change, as the ranking measures it */
	uint32_t depth; /* of its outermost call */
};

struct diff_ranking {
	/* First those that grew significantly, then those that shrank, and then the rest. */
	VECTOR(struct diff_function) all;
};

/*
 * To be significant, a change must be at least this share of the base's total, and must move the
 * function's odds (its weight against all other weight) by at least this ratio.
 */
#define DIFF_SHARE_MIN 0.01
#define DIFF_ODDS_MIN 1.1

/* The lowest that a comparison's `noise` can be, in standard deviations. */
#define DIFF_NOISE_MIN 2.0

struct profile_diff {
	/*
	 * The tree's weights are the two sides added together, and it has no entries. Its labels
	 * refer to the modules of the later profile, or to 0 for a module that is gone.
	 */
	struct profile_tree tree;
	VECTOR(struct diff_node) nodes; /* at the same indexes as the tree's */
	struct diff_ranking by_self;
	struct diff_ranking by_total;
	double noise;		  /* standard deviations within which a change is noise */
	identity_list identities; /* of the tree's labels */
	/* What it was made from. */
	const struct profile *before;
	const struct profile *after;
	struct profile_query query;
};

/*
 * Fills a zeroed diff, which must be released even after a failure, and adds both sides' warnings.
 * `normalize` scales `before` to the total of `after`; without it, the filters may leave one side
 * empty. It fails as profile_weigh() does, and with -EDOM if the sides' units do not convert.
 */
int profile_diff_compare(struct profile_diff *diff, const struct profile *before,
			 const struct profile *after, const struct profile_query *query,
			 bool normalize, struct profile_warnings *warnings, struct error *error);

/* As profile_tree_invert(), for a comparison. The result has no rankings. */
MUST_CHECK int profile_diff_invert(struct profile_diff *inverted, const struct profile_diff *diff,
				   uint64_t min_total);

void profile_diff_deinit(struct profile_diff *diff);

static inline void diff_change_add(struct diff_change *sum, const struct diff_change *part)
{
	sum->before += part->before;
	sum->after += part->after;
	sum->variance += part->variance;
}

/* The growth as a percentage of `before`, or infinity if that is 0. */
double diff_change_percent(const struct diff_change *change);

/* Whether the change is more than sampling explains. A slower machine alone can cause that. */
bool profile_diff_exceeds_noise(const struct profile_diff *diff, const struct diff_change *change);

/*
 * Whether it exceeds noise, and its share of the total also moved in the same direction. So a
 * change that only follows the total is not significant, and neither is the total's own.
 */
bool profile_diff_is_significant(const struct profile_diff *diff, const struct diff_change *change);

/* The function most to blame for growth of more than `percent` of its own weight, or NULL. */
const struct diff_function *profile_diff_worst(const struct profile_diff *diff, double percent);

/* What --fail-above makes of a comparison. Zeroed is no regression. */
struct regression {
	bool found;
	struct error why;
};

/* It judges functions by identity, even in a comparison that was made `by_name`. */
int profile_diff_check(const struct profile_diff *diff, const struct profile_comparison *comparison,
		       struct regression *regression, struct error *error);
