/* Whole files, through the loader and the trees to every view and format. */
#include "base/cleanup.h"
#include "cli/load.h"
#include "collapse/arguments.h"
#include "collapse/collapse.h"
#include "report/write.h"
#include "tests/fuzz/fuzz.h"

enum {
	WORDS_MAX = 16
};

/* An @ stands for the input, which is also added at the end. */
static const char *const commands[] = {
	"collapse",
	"collapse --off-cpu --tid",
	"collapse --wall --all --no-idle",
	"collapse --wakers --lines",
	"collapse --unit us --addrs --time 1ms,50ms @",
	"collapse --wall --diff @ --normalize",
	"report",
	"report --format json",
	"report --view top --wall --exclude spin",
	"report --function main",
	"report --view threads --format json",
	"report --view annotate --wall",
	"report --asm --format json --fold-recursion",
	"report --view sched",
	"report --view sched --format json --min-wait 1us",
	"report --view path",
	"report --view path --format json --time 1ms, --exclude spin",
	"collapse --critical-path --tid",
	"report --view stalls",
	"report --view stalls --format json --min-wait 1us --time 1ms,",
	"report --view processes",
	"report --view processes --format json --limit 2",
	"report --view counters",
	"report --view events",
	"report --diff @ --fail-above 1",
	"report --format svg --wall",
	"report --format svg --reverse --diff @",
	"report --format html",
	"report --format html --embed-source",
	"report --format frec --embed-source",
	"report --format pprof",
	"report --format trace",
	"report --format prometheus",
	"report --format frec",
	"report --format frec --redact --grep main --time 1ms,",
};

static int run_collapse(int argc, char **argv, FILE *out, struct error *error)
{
	CLEANUP(profile_options_deinit) struct profile_options options = {0};
	CLEANUP(recording_deinit) struct recording recording = {0};
	CLEANUP(profile_deinit) struct profile profile = {0};
	CLEANUP(profile_warnings_deinit) struct profile_warnings warnings = {0};
	enum cli_action action;
	REQUIRE(arguments_parse(argc, argv, &options, &action, error) == 0);
	TRY(profile_load(&profile, &recording, &options, LOAD_SUMS, error));
	return collapse_write(&profile, &options, out, &warnings, &(struct regression){0}, error);
}

static int run_report(int argc, char **argv, FILE *out, struct error *error)
{
	CLEANUP(report_options_deinit) struct report_options options = {0};
	CLEANUP(report_deinit) struct report report = {.options = &options};
	REQUIRE(report_options_parse(&options, argc, argv, error) == 0);
	return report_write(&report, out, error);
}

static ssize_t count_bytes(void *total, const char *bytes UNUSED, size_t size)
{
	*(size_t *)total += size;
	return (ssize_t)size;
}

void fuzz_readers(const void *bytes, size_t size, size_t choice)
{
	char line[128], *argv[WORDS_MAX] = {0};
	char *path = (char *)fuzz_file(bytes, size);
	int argc = 0;
	/* The paths inside the input are looked up among the seeds' own files. */
	(void)snprintf(line, sizeof(line), "%s --symfs symfs @",
		       commands[choice % ARRAY_LENGTH(commands)]);
	if (getenv("FUZZ_VERBOSE"))
		(void)fprintf(stderr, "flamerec %s\n", line);
	for (char *rest = line; rest; argc++) {
		char *word = strsep(&rest, " ");
		argv[argc] = *word == '@' ? path : word;
	}

	struct error error = {0};
	size_t written = 0;
	FILE *out = fopencookie(&written, "w", (cookie_io_functions_t){.write = count_bytes});
	REQUIRE(out);
	optind = 0;
	int result = (*line == 'c' ? run_collapse : run_report)(argc, argv, out, &error);
	REQUIRE(fclose(out) == 0);
	REQUIRE(result != -ENOMEM);
	REQUIRE(result < 0 ? *error.message != 0 : written != 0);
}

/* The size picks the command, so that a finding is an ordinary file for the real programs. */
void fuzz_file_input(struct cursor in)
{
	fuzz_readers(in.at, in.left, in.left);
}
