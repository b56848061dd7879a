/* flamerec-collapse: recordings in, folded stacks out. */
#include <signal.h>

#include "base/version.h"
#include "collapse/arguments.h"
#include "collapse/collapse.h"
#include "cli/output.h"

#define PROGRAM "flamerec collapse"

/* Like collapse_run(), and prints the warnings: a cut or a loss may be why it failed. */
static int fold(const struct profile_options *options, FILE *file, struct error *error)
{
	CLEANUP(profile_deinit) struct profile profile = {0};
	CLEANUP(profile_warnings_deinit) struct profile_warnings warnings = {0};
	TRY(profile_load(&profile, options, error));
	int result = collapse_run(&profile, file, &warnings, error);
	vector_for_each(sentence, &warnings.sentences)
		profile_write_message(stderr, PROGRAM, "warning: ", *sentence);
	return result;
}

static int run(enum collapse_action action, const struct profile_options *options,
	       struct error *error)
{
	const struct profile_options to_terminal = {0};
	int regressed = 0;
	CLEANUP(profile_output_deinit) struct profile_output output = {0};
	TRY(profile_output_open(&output, action == COLLAPSE_FOLD ? options : &to_terminal, error));
	if (action == COLLAPSE_HELP)
		arguments_write_help(output.file);
	else if (action == COLLAPSE_VERSION)
		(void)fputs("flamerec-collapse " FLAMEREC_VERSION "\n", output.file);
	else
		regressed = fold(options, output.file, error);
	TRY(regressed);
	TRY(profile_output_commit(&output, error));
	return regressed;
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
		profile_write_message(stderr, PROGRAM, "", error_message(&error, result));
		(void)fputs("Try '" PROGRAM " --help'.\n", stderr);
		return PROFILE_EXIT_USAGE;
	}
	result = run(action, &options, &error);
	if (result == 0)
		return PROFILE_EXIT_RESULT;
	profile_write_message(stderr, PROGRAM, "",
			      result < 0 ? error_message(&error, result) : error.message);
	return result < 0 ? PROFILE_EXIT_FAILURE : PROFILE_EXIT_REGRESSION;
}
