#include "collapse/collapse.h"

#include "cli/load.h"
#include "collapse/fold.h"
#include "profile/reshape.h"

enum {
	/* Below this many stacks the whole tree takes under 20 MB, and is the faster to fold. */
	PRUNED_STACKS_MIN = 1 << 19
};

static int warn_of_weights(const struct profile *profile, const struct profile_tree *tree,
			   struct profile_warnings *warnings)
{
	TRY(profile_warn(warnings, profile, &tree->weights));
	size_t idle = tree->query.weight == WEIGHT_WALL ? profile_idle_hint(profile) : 0;
	if (idle)
		TRY(profile_warnings_add(
			warnings,
			"%zu idle threads make up most of this; --no-idle leaves them out", idle));
	return 0;
}

static int fold_alone(const struct profile *profile, const struct profile_query *query, FILE *file,
		      struct profile_warnings *warnings, struct error *error)
{
	if (profile->stack_count >= PRUNED_STACKS_MIN) {
		CLEANUP(pruned_tree_deinit) struct pruned_tree pruned = {0};
		TRY(pruned_tree_build(&pruned, profile, query, error));
		TRY(warn_of_weights(profile, &pruned.tree, warnings));
		return fold_write_pruned(&pruned, file);
	}
	CLEANUP(profile_tree_deinit) struct profile_tree tree = {0};
	TRY(profile_tree_build(&tree, profile, query, error));
	TRY(warn_of_weights(profile, &tree, warnings));
	return fold_write(&tree, NULL, file);
}

int collapse_write(const struct profile *profile, const struct profile_options *options, FILE *file,
		   struct profile_warnings *warnings, struct regression *regression,
		   struct error *error)
{
	TRY(profile_warn(warnings, profile, NULL));
	if (!options->comparison.base && !profile_is_comparison(profile)) {
		TRY(profile_warn_of_patterns(warnings, profile, NULL));
		return fold_alone(profile, &options->query, file, warnings, error);
	}

	CLEANUP(recording_deinit) struct recording recording = {0};
	CLEANUP(profile_deinit) struct profile base = {0};
	CLEANUP(profile_diff_deinit) struct profile_diff diff = {0};
	if (options->comparison.base)
		TRY(profile_load(&base, &recording, options, LOAD_BASE, error));
	const struct profile *before = options->comparison.base ? &base : profile;
	TRY(profile_warn_of_patterns(warnings, profile, before));
	TRY(profile_diff_compare(&diff, before, profile, &options->query,
				 options->comparison.normalize, warnings, error));
	TRY(profile_diff_check(&diff, &options->comparison, regression, error));
	return fold_write(&diff.tree, diff.nodes.items, file);
}
