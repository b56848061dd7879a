/*
 * Compares one weight of two profiles, by name (docs/comparing.md). The result is a call tree that
 * has the stacks of both, and the functions that changed, each marked as significant or as noise.
 */
#pragma once

#include "tree/tree.h"
#include "profile/warnings.h"

/* The profile named by --diff, read with the same filters and names. It must not move. */
struct profile_base {
	struct profile_options options;
	const char *path;
	struct profile profile;
};

/* Fills a zeroed base, which must be released even after a failure. */
int profile_base_load(struct profile_base *base, const struct profile_options *options,
		      struct error *error);
void profile_base_deinit(struct profile_base *base);

/* Whether it holds both sides, as folded lines with two weights do. It is then its own base. */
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
	double size;	/* by which it is ranked */
	uint32_t depth; /* of its outermost call */
};

struct diff_ranking {
	VECTOR(struct diff_function)
	all; /* significant growth, significant shrinking, then noise */
};

/* To be significant, a change must be this share of the whole, and move the odds by this ratio. */
#define DIFF_SHARE_MIN 0.01
#define DIFF_ODDS_MIN 1.1

/* Standard deviations: the limit of noise for one test alone. */
#define DIFF_NOISE_MIN 2.0

struct profile_diff {
	/*
	 * Its weights are the two sides added together, and it has no entries. Labels' modules are
	 * those of the later profile, or 0 for one that is gone.
	 */
	struct profile_tree tree;
	VECTOR(struct diff_node) nodes; /* beside the tree's */
	struct diff_ranking by_self;
	struct diff_ranking by_total;
	double noise; /* standard deviations within which a change is noise */
};

/*
 * Fills a zeroed diff, which must be released even after a failure, and adds both sides' warnings.
 * Filters may leave one side empty. Otherwise it fails as profile_weigh(), or if the units of the
 * two do not convert.
 */
int profile_diff_build(struct profile_diff *diff, const struct profile *before,
		       const struct profile *after, const struct profile_query *query,
		       struct profile_warnings *warnings, struct error *error);
void profile_diff_deinit(struct profile_diff *diff);

static inline void diff_change_add(struct diff_change *sum, const struct diff_change *part)
{
	sum->before += part->before;
	sum->after += part->after;
	sum->variance += part->variance;
}

/* Of `before`; infinite if that is 0. */
double diff_change_percent(const struct diff_change *change);

/* Whether it changed by more than sampling explains. A slower machine is enough for that. */
bool profile_diff_exceeds_noise(const struct profile_diff *diff, const struct diff_change *change);

/* Whether it also changed against the rest, and the same way. The whole never does. */
bool profile_diff_is_significant(const struct profile_diff *diff, const struct diff_change *change);

/* The function most to blame for growth of more than `percent` of its own weight, or NULL. */
const struct diff_function *profile_diff_worst(const struct profile_diff *diff, double percent);

/* Whether --fail-above is given and exceeded. If so, `why` gets a sentence. */
bool profile_diff_fails(const struct profile_diff *diff, const struct profile_options *options,
			struct error *why);
