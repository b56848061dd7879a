/* flamerec-collapse: recordings in, folded stacks out. */
#include <signal.h>

#include "base/version.h"
#include "collapse/arguments.h"
#include "collapse/fold.h"
#include "profile/output.h"
#include "profile/warnings.h"

#define PROGRAM "flamerec collapse"

static int warn(const struct profile *profile, const struct profile_weights *weights)
{
	CLEANUP(profile_warnings_deinit) struct profile_warnings warnings = {0};
	TRY(profile_warn(&warnings, profile, weights));
	size_t idle = profile_idle_hint(profile);
	if (idle && weights->total && weights->weight == WEIGHT_WALL)
		TRY(profile_warnings_add(
			&warnings,
			"%zu idle threads make up most of this; --no-idle leaves them out", idle));
	vector_for_each(sentence, &warnings.sentences)
		(void)fprintf(stderr, PROGRAM ": warning: %s\n", *sentence);
	return 0;
}

static int fold(const struct profile_options *options, FILE *file, struct error *error)
{
	CLEANUP(profile_deinit) struct profile profile = {0};
	CLEANUP(profile_tree_deinit) struct profile_tree tree = {0};
	TRY(profile_load(&profile, options, error));
	int built = profile_tree_build(&tree, &profile, &options->query, error);
	/* A cut or a loss may be why there is nothing to show. */
	TRY(warn(&profile, &tree.weights));
	return built < 0 ? built : fold_write(&tree, file);
}

static int run(enum collapse_action action, const struct profile_options *options,
	       struct error *error)
{
	const struct profile_options to_terminal = {0};
	CLEANUP(profile_output_deinit) struct profile_output output = {0};
	TRY(profile_output_open(&output, action == COLLAPSE_FOLD ? options : &to_terminal, error));
	if (action == COLLAPSE_HELP)
		arguments_write_help(output.file);
	else if (action == COLLAPSE_VERSION)
		(void)fputs("flamerec-collapse " FLAMEREC_VERSION "\n", output.file);
	else
		TRY(fold(options, output.file, error));
	return profile_output_commit(&output, error);
}

int main(int argc, char **argv)
{
	CLEANUP(profile_options_deinit) struct profile_options options = {0};
	struct error error = {0};
	enum collapse_action action;
	/* Past a limit on file size, a write should fail and be reported. */
	(void)signal(SIGXFSZ, SIG_IGN);

	int result = arguments_parse(argc, argv, &options, &action, &error);
	if (result < 0) {
		(void)fprintf(stderr, PROGRAM ": %s\nTry '" PROGRAM " --help'.\n",
			      error_message(&error, result));
		return PROFILE_EXIT_USAGE;
	}
	result = run(action, &options, &error);
	if (result < 0) {
		(void)fprintf(stderr, PROGRAM ": %s\n", error_message(&error, result));
		return PROFILE_EXIT_FAILURE;
	}
	return PROFILE_EXIT_RESULT;
}
