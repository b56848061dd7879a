#include "collapse/collapse.h"

#include "cli/load.h"
#include "collapse/fold.h"
#include "profile/reshape.h"

static int fold_alone(const struct profile *profile, const struct profile_query *query, FILE *file,
		      struct profile_warnings *warnings, struct error *error)
{
	CLEANUP(pruned_tree_deinit) struct pruned_tree pruned = {0};
	TRY(pruned_tree_build(&pruned, profile, query, error));
	TRY(profile_warn(warnings, profile, &pruned.tree.weights));
	size_t idle = query->weight == WEIGHT_WALL ? profile_idle_hint(profile) : 0;
	if (idle)
		TRY(profile_warnings_add(
			warnings,
			"%zu idle threads make up most of this; --no-idle leaves them out", idle));
	return fold_write_pruned(&pruned, file);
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
