#include "collapse/collapse.h"

#include "collapse/fold.h"

static int fold_alone(const struct profile *profile, FILE *file, struct profile_warnings *warnings,
		      struct error *error)
{
	CLEANUP(profile_tree_deinit) struct profile_tree tree = {0};
	struct profile_query query = profile->options->query;
	TRY(profile_tree_build(&tree, profile, &query, error));
	TRY(profile_warn(warnings, profile, &tree.weights));
	size_t idle = tree.query.weight == WEIGHT_WALL ? profile_idle_hint(profile) : 0;
	if (idle)
		TRY(profile_warnings_add(
			warnings,
			"%zu idle threads make up most of this; --no-idle leaves them out", idle));
	return fold_write(&tree, file);
}

static int fold_against_base(const struct profile *profile, FILE *file,
			     struct profile_warnings *warnings, struct error *error)
{
	const struct profile_options *options = profile->options;
	CLEANUP(profile_base_deinit) struct profile_base base = {0};
	CLEANUP(profile_diff_deinit) struct profile_diff diff = {0};
	if (options->comparison.base)
		TRY(profile_base_load(&base, options, error));
	const struct profile *before = options->comparison.base ? &base.profile : profile;
	TRY(profile_diff_build(&diff, before, profile, &options->query, warnings, error));
	TRY(fold_write_diff(&diff, file));
	return profile_diff_fails(&diff, options, error);
}

int collapse_run(const struct profile *profile, FILE *file, struct profile_warnings *warnings,
		 struct error *error)
{
	TRY(profile_warn(warnings, profile, NULL));
	if (profile->options->comparison.base || profile_is_comparison(profile))
		return fold_against_base(profile, file, warnings, error);
	return fold_alone(profile, file, warnings, error);
}
