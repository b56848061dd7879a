/* flamerec-report: loads recordings and writes one view of them in one format. */
#include <jansson.h>
#include <signal.h>

#include "base/version.h"
#include "cli/output.h"
#include "report/formats/output_format.h"
#include "report/formats/prometheus/follow.h"

#define PROGRAM "flamerec report"

static void warn(const char *sentence)
{
	profile_write_message(stderr, PROGRAM, "warning: ", sentence);
}

/* Jansson passes over some failed allocations, and would leave out part of what it writes. */
static void *allocate_for_json(size_t size)
{
	void *memory = malloc(size);
	if (memory)
		return memory;
	(void)fputs("flamerec report: out of memory\n", stderr);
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

static int print_about(const struct report_options *options)
{
	if (options->help)
		report_print_help(stdout);
	else
		(void)puts("flamerec-report " FLAMEREC_VERSION);
	if (fflush(stdout) == 0 && !ferror(stdout))
		return PROFILE_EXIT_RESULT;
	profile_write_message(stderr, PROGRAM,
			      "cannot write to standard output: ", strerror(errno));
	return PROFILE_EXIT_FAILURE;
}

int main(int argc, char **argv)
{
	struct error error = {0};
	CLEANUP(report_options_deinit) struct report_options options = {0};
	int result = report_options_parse(&options, argc, argv, &error);
	if (result < 0) {
		profile_write_message(stderr, PROGRAM, "", error_message(&error, result));
		(void)fputs("Try 'flamerec report --help'.\n", stderr);
		return PROFILE_EXIT_USAGE;
	}
	if (options.help || options.version)
		return print_about(&options);

	/* Past a limit on file size, a write should fail and be reported like any other. */
	(void)signal(SIGXFSZ, SIG_IGN);
	json_set_alloc_funcs(allocate_for_json, free);
	CLEANUP(report_deinit) struct report report = {.options = &options};
	result = write_report(&report, &error);
	if (!report.warnings_shown)
		vector_for_each(sentence, &report.warnings.sentences)
			warn(*sentence);
	if (result < 0) {
		profile_write_message(stderr, PROGRAM, "", error_message(&error, result));
		return PROFILE_EXIT_FAILURE;
	}
	if (!*report.regression.message)
		return PROFILE_EXIT_RESULT;
	profile_write_message(stderr, PROGRAM, "", report.regression.message);
	return PROFILE_EXIT_REGRESSION;
}
