#include "tests/support/folding.h"

#include "collapse/arguments.h"
#include "collapse/collapse.h"

enum {
	WORDS_MAX = 32
};

static int parse(struct folding *folding, const char *path, const char *flags, struct error *error)
{
	char *words[WORDS_MAX + 1] = {0};
	int count = 0;
	assert_true(asprintf(&folding->words, "collapse %s %s", path ? path : "", flags) > 0);
	for (char *rest = folding->words; rest && count < WORDS_MAX;) {
		char *word = strsep(&rest, " ");
		if (*word)
			words[count++] = word;
	}
	enum cli_action action;
	optind = 0;
	return arguments_parse(count, words, &folding->options, &action, error);
}

void folding_parse(struct folding *folding, const char *path, const char *flags)
{
	struct error error = {0};
	assert_ok(parse(folding, path, flags, &error), &error);
}

static int fold(struct folding *folding, FILE *file, struct error *error)
{
	CLEANUP(profile_warnings_deinit) struct profile_warnings warnings = {0};
	TRY(profile_load(&folding->profile, &folding->recording, &folding->options, LOAD_SUMS,
			 error));
	struct regression regression = {0};
	int result = collapse_write(&folding->profile, &folding->options, file, &warnings,
				    &regression, error);
	(void)fputs(regression.why.message, file);
	vector_for_each(sentence, &warnings.sentences)
		buffer_printf(&folding->warnings, "%s\n", *sentence);
	return result;
}

/* `result` and `error` are those of parsing. */
static void finish(struct folding *folding, int result, struct error *error)
{
	size_t size;
	AUTO_FCLOSE FILE *file = open_memstream(&folding->lines, &size);
	assert_non_null(file);
	if (result >= 0)
		result = fold(folding, file, error);
	if (result < 0)
		(void)fprintf(file, "error: %s", error_message(error, result));
}

void folding_run(struct folding *folding, const char *path, const char *flags)
{
	struct error error = {0};
	finish(folding, parse(folding, path, flags, &error), &error);
}

void folding_run_parsed(struct folding *folding)
{
	finish(folding, 0, &(struct error){0});
}

void folding_deinit(struct folding *folding)
{
	profile_deinit(&folding->profile);
	recording_deinit(&folding->recording);
	profile_options_deinit(&folding->options);
	buffer_deinit(&folding->warnings);
	free(folding->lines);
	free(folding->words);
}
