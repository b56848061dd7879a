/* flamerec-report: loads recordings and writes one view of them in one format. */
#include <jansson.h>
#include <signal.h>

#include "cli/output.h"
#include "cli/program.h"
#include "report/formats/output_format.h"
#include "report/formats/prometheus/follow.h"
#include "report/write.h"

static void warn(const char *sentence)
{
	cli_say(stderr, report_program.speaker, "warning: ", sentence);
}

/* Jansson ignores some failed allocations and writes incomplete JSON, so we exit on any. */
static void *allocate_for_json(size_t size)
{
	void *memory = malloc(size);
	if (memory)
		return memory;
	(void)fputs("flamerec report: " PROFILE_MEMORY_ADVICE "\n", stderr);
	_exit(PROFILE_EXIT_FAILURE);
}

static int write_report(struct report *report, struct error *error)
{
	if (report->options->follow)
		return follow_run(report->options, warn, error);
	CLEANUP(profile_output_deinit)
	struct profile_output output = {.owner_only = report->options->format->copies_inputs};
	TRY(profile_output_open(&output, &report->options->shared, error));
	TRY(report_write(report, output.file, error));
	return profile_output_commit(&output, error);
}

int main(int argc, char **argv)
{
	/* Past a limit on file size, a write should fail and be reported like any other. */
	(void)signal(SIGXFSZ, SIG_IGN);
	struct error error = {0};
	CLEANUP(report_options_deinit) struct report_options options = {0};
	int result = report_options_parse(&options, argc, argv, &error);
	if (result < 0)
		return cli_refuse(&report_program, stderr, &error, result);
	if (options.action != CLI_RUN)
		return cli_answer(&report_program, options.action, stdout, stderr);

	json_set_alloc_funcs(allocate_for_json, free);
	struct cli_progress progress;
	cli_progress_init(&progress, report_program.speaker, stderr);
	options.shared.progress = &progress;
	CLEANUP(report_deinit) struct report report = {.options = &options};
	result = write_report(&report, &error);
	if (!report.warnings_shown)
		vector_for_each(sentence, &report.warnings.sentences)
			warn(*sentence);
	if (result == -ENOMEM)
		error_format(&error, PROFILE_MEMORY_ADVICE);
	if (result < 0)
		return cli_fail(&report_program, stderr, &error, result);
	vector_for_each(sentence, &report.embedded.sentences)
		cli_say(stderr, report_program.speaker, "", *sentence);
	if (!report.regression.found)
		return PROFILE_EXIT_RESULT;
	cli_say(stderr, report_program.speaker, "", report.regression.why.message);
	return PROFILE_EXIT_REGRESSION;
}
