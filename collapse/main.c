/* flamerec-collapse: recordings in, folded stacks out. */
#include <signal.h>

#include "cli/load.h"
#include "cli/output.h"
#include "cli/program.h"
#include "collapse/arguments.h"
#include "collapse/collapse.h"

static int run(struct profile_options *options, struct regression *regression, struct error *error)
{
	CLEANUP(profile_output_deinit) struct profile_output output = {0};
	CLEANUP(recording_deinit) struct recording recording = {0};
	CLEANUP(profile_deinit) struct profile profile = {0};
	CLEANUP(profile_warnings_deinit) struct profile_warnings warnings = {0};
	TRY(profile_output_open(&output, options, error));
	TRY(profile_load(&profile, &recording, options, LOAD_SUMS, error));
	profile_fit_weight(options, &recording);
	int result = collapse_write(&profile, options, output.file, &warnings, regression, error);
	/* Even after a failure, since a cut input or a loss may be its cause. */
	vector_for_each(sentence, &warnings.sentences)
		cli_say(stderr, collapse_program.speaker, "warning: ", *sentence);
	return result < 0 ? result : profile_output_commit(&output, error);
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

	struct cli_progress progress;
	cli_progress_init(&progress, collapse_program.speaker, stderr);
	options.progress = &progress;
	struct regression regression = {0};
	result = run(&options, &regression, &error);
	if (result == -ENOMEM)
		error_format(&error, PROFILE_MEMORY_ADVICE);
	if (result < 0)
		return cli_fail(&collapse_program, stderr, &error, result);
	if (!regression.found)
		return PROFILE_EXIT_RESULT;
	cli_say(stderr, collapse_program.speaker, "", regression.why.message);
	return PROFILE_EXIT_REGRESSION;
}
