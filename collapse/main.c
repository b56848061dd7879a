/* flamerec-collapse: recordings in, folded stacks out. */
#include <signal.h>

#include "cli/output.h"
#include "cli/program.h"
#include "collapse/arguments.h"
#include "collapse/collapse.h"

/* Prints the warnings even after a failure, since a cut input or a loss may be its cause. */
static int fold(const struct profile_options *options, FILE *file, struct error *error)
{
	CLEANUP(profile_deinit) struct profile profile = {0};
	CLEANUP(profile_warnings_deinit) struct profile_warnings warnings = {0};
	TRY(profile_load(&profile, options, error));
	int result = collapse_run(&profile, file, &warnings, error);
	vector_for_each(sentence, &warnings.sentences)
		cli_say(stderr, collapse_program.speaker, "warning: ", *sentence);
	return result;
}

/* Gives what collapse_run() does. */
static int run(const struct profile_options *options, struct error *error)
{
	CLEANUP(profile_output_deinit) struct profile_output output = {0};
	TRY(profile_output_open(&output, options, error));
	int regressed = fold(options, output.file, error);
	TRY(regressed);
	TRY(profile_output_commit(&output, error));
	return regressed;
}

int main(int argc, char **argv)
{
	/* Past a limit on file size, a write should fail and be reported like any other. */
	(void)signal(SIGXFSZ, SIG_IGN);
	CLEANUP(profile_options_deinit) struct profile_options options = {0};
	struct error error = {0};
	enum cli_action action;
	int result = arguments_parse(argc, argv, &options, &action, &error);
	if (result < 0)
		return cli_refuse(&collapse_program, stderr, &error, result);
	if (action != CLI_RUN)
		return cli_answer(&collapse_program, action, stdout, stderr);

	result = run(&options, &error);
	if (result < 0)
		return cli_fail(&collapse_program, stderr, &error, result);
	if (result == 0)
		return PROFILE_EXIT_RESULT;
	cli_say(stderr, collapse_program.speaker, "", error.message);
	return PROFILE_EXIT_REGRESSION;
}
