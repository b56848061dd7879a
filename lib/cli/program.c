#include "cli/program.h"

#include "base/cleanup.h"
#include "base/text.h"
#include "base/version.h"

void cli_say(FILE *messages, const char *speaker, const char *label, const char *sentence)
{
	CLEANUP(buffer_deinit) struct buffer printable = {0};
	text_add_printable(&printable, sentence);
	const char *text = buffer_text(&printable);
	(void)fprintf(messages, "%s: %s%s\n", speaker, label,
		      printable.failed ? "out of memory" : text);
}

int cli_fail(const struct cli_program *program, FILE *messages, const struct error *error,
	     int result)
{
	cli_say(messages, program->speaker, "", error_message(error, result));
	return program->failure_status;
}

int cli_refuse(const struct cli_program *program, FILE *messages, const struct error *error,
	       int result)
{
	cli_fail(program, messages, error, result);
	(void)fprintf(messages, "Try 'flamerec %s --help'.\n", program->command);
	return program->wrong_call_status;
}

static void write_flag_help(const struct cli_flag *flag, int column, FILE *out)
{
	int width = flag->letter ? fprintf(out, "  -%c, --%s", flag->letter, flag->name)
				 : fprintf(out, "      --%s", flag->name);
	if (flag->value)
		width += fprintf(out, flag->value_is_optional ? "[=%s]" : " %s", flag->value);
	if (*flag->help != '\n')
		(void)fprintf(out, "%*s", width < column ? column - width : 2, "");
	for (const char *at = flag->help; *at; at++)
		(void)fprintf(out, "%c%*s", *at, *at == '\n' ? column : 0, "");
	(void)fputc('\n', out);
}

static void write_help(const struct cli_flag *row, int column, FILE *out)
{
	if (row->write_help)
		row->write_help(out);
	else if (row->help && row->name)
		write_flag_help(row, column, out);
	else if (row->help)
		(void)fputs(row->help, out);
}

static void write_completion(const struct cli_flag *flag, FILE *out)
{
	(void)fprintf(out, "--%s", flag->name);
	for (size_t i = 0; flag->choice && flag->choice(i); i++)
		(void)fprintf(out, " %s", flag->choice(i));
	(void)fputc('\n', out);
}

int cli_answer(const struct cli_program *program, enum cli_action action, FILE *out, FILE *messages)
{
	if (action == CLI_VERSION)
		(void)fprintf(out, "flamerec-%s " FLAMEREC_VERSION "\n", program->command);
	const struct cli_flag *row;
	for (size_t i = 0; (row = cli_row(program, i)); i++) {
		if (action == CLI_HELP)
			write_help(row, program->help_column, out);
		else if (action == CLI_COMPLETE && row->name)
			write_completion(row, out);
	}
	if (fflush(out) == 0 && !ferror(out))
		return 0;
	struct error error;
	return cli_fail(program, messages, &error,
			error_from_errno(&error, "cannot write to standard output"));
}
