#include "cli/flags.h"

#include <getopt.h>

#include "base/buffer.h"
#include "base/units.h"
#include "base/vector.h"

enum {
	/* getopt_long gives a short flag's letter, and for a long one this plus its row's index. */
	LONG_CODE = 256
};

/* The long flags, as getopt_long takes them. AUTO_VECTOR releases it. */
struct long_flags {
	VECTOR(struct option) names;
};

const struct cli_flag *cli_row(const struct cli_program *program, size_t index)
{
	for (size_t i = 0; i < ARRAY_LENGTH(program->tables); i++)
		for (const struct cli_flag *row = program->tables[i];
		     row && (row->name || row->letter || row->help || row->write_help); row++)
			if (index-- == 0)
				return row;
	return NULL;
}

/*
 * Two rows with the same `parse` and field are two names for one flag. They share a code, which
 * tells getopt_long that an abbreviation of both is not ambiguous.
 */
static int long_code(const struct cli_program *program, const struct cli_flag *flag)
{
	for (int i = 0;; i++) {
		const struct cli_flag *row = cli_row(program, (size_t)i);
		if (row == flag ||
		    (flag->parse && row->parse == flag->parse && row->offset == flag->offset))
			return LONG_CODE + i;
	}
}

static int describe_to_getopt(const struct cli_program *program, struct buffer *letters,
			      struct long_flags *longs)
{
	/* The colon stops getopt_long from printing, and makes it report a missing value as ':'. */
	buffer_add_text(letters, program->runs_command ? "+:" : ":");
	const struct cli_flag *row;
	for (size_t i = 0; (row = cli_row(program, i)); i++) {
		if (row->letter)
			buffer_printf(letters, "%c%s", row->letter, row->value ? ":" : "");
		int argument = row->value_is_optional ? optional_argument
			       : row->value	      ? required_argument
						      : no_argument;
		struct option option = {row->name, argument, NULL, long_code(program, row)};
		if (row->name)
			TRY(vector_append(&longs->names, option));
	}
	TRY(vector_append(&longs->names, (struct option){0}));
	return buffer_status(letters);
}

static const struct cli_flag *row_of_code(const struct cli_program *program, int code)
{
	size_t index = code >= LONG_CODE ? (size_t)(code - LONG_CODE) : 0;
	while (code < LONG_CODE && cli_row(program, index)->letter != code)
		index++;
	return cli_row(program, index);
}

/* Explains getopt_long's ':' or '?'. `word` is the last one that it has read to the end. */
static int refuse(int code, const char *word, struct error *error)
{
	bool is_short = optopt && optopt < LONG_CODE;
	const char letter[] = {'-', (char)optopt, '\0'};
	if (code == ':')
		return error_set(error, EINVAL, "%s needs a value", is_short ? letter : word);
	if (is_short)
		return error_set(error, EINVAL, "unknown option %s", letter);
	if (optopt)
		return error_set(error, EINVAL, "%.*s takes no value", (int)strcspn(word, "="),
				 word);
	return error_set(error, EINVAL, "unknown or ambiguous option %s", word);
}

static int parse_list(const struct cli_flag *flag, void *field, const char *text,
		      struct error *error)
{
	AUTO_FREE char *copy = strdup(text);
	if (!copy)
		return -ENOMEM;
	for (char *rest = copy; rest;)
		TRY(flag->parse(field, strsep(&rest, ","), error));
	return 0;
}

static int set_field(const struct cli_flag *flag, void *field, const char *text,
		     struct error *error)
{
	if (flag->parse)
		return flag->value_is_list ? parse_list(flag, field, text, error)
					   : flag->parse(field, text, error);
	if (flag->select)
		return flag->select(field, flag->constant, error);
	if (flag->type == CLI_NUMBER)
		return units_parse_number(text, flag->min, flag->max, field, error);
	if (flag->type == CLI_STRING)
		*(const char **)field = text;
	if (flag->type == CLI_BOOL)
		*(bool *)field = true;
	return 0;
}

static int apply(const struct cli_program *program, const struct cli_flag *flag, int code,
		 void *options, struct error *error)
{
	int result = set_field(flag, (char *)options + flag->offset, optarg, error);
	if (result == -ENOMEM)
		return error_no_memory(error);
	if (result < 0 && flag->name && (code >= LONG_CODE || program->blames_long_names))
		error_prefix(error, "--%s", flag->name);
	else if (result < 0)
		error_prefix(error, "-%c", code);
	return result;
}

static void note_restriction(struct cli_call *call, const struct cli_flag *flag)
{
	const struct cli_flag *known = call->most_restricted;
	if (flag->restriction > (known ? known->restriction : 0) ||
	    (known && flag->restriction == known->restriction && flag > known))
		call->most_restricted = flag;
}

int cli_parse(const struct cli_program *program, int argc, char **argv, void *options,
	      struct cli_call *call, struct error *error)
{
	/* As a row, --complete would make abbreviations such as --com ambiguous. */
	bool completing = argc == 2 && strcmp(argv[1], "--complete") == 0;
	*call = (struct cli_call){.action = completing ? CLI_COMPLETE : CLI_RUN};
	CLEANUP(buffer_deinit) struct buffer letters = {0};
	AUTO_VECTOR struct long_flags longs = {0};
	if (describe_to_getopt(program, &letters, &longs) < 0)
		return error_no_memory(error);
	optind = 0; /* makes getopt_long forget any earlier command line */
	while (call->action == CLI_RUN) {
		int code = getopt_long(argc, argv, buffer_text(&letters), longs.names.items, NULL);
		if (code == -1)
			break;
		if (code == '?' || code == ':')
			return refuse(code, argv[optind - 1], error);
		const struct cli_flag *flag = row_of_code(program, code);
		TRY(apply(program, flag, code, options, error));
		note_restriction(call, flag);
		call->action = flag->action;
	}
	call->operands = argv + optind;
	call->operand_count = argc - optind;
	return 0;
}

int cli_parse_path(void *field, const char *text, struct error *error)
{
	*(const char **)field = text;
	return *text ? 0 : error_set(error, EINVAL, "a file's name cannot be empty");
}
