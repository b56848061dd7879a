/*
 * A program's command line, described once. Its table has a row for each flag, in the order of
 * --help, and the same rows drive parsing (here), --help and shell completion (cli/program.h). To
 * add a flag, add a row, and describe it in the program's man page.
 *
 * Parsing follows getopt_long: letters may be joined, and a long name may be shortened while it is
 * unambiguous. The options that are filled borrow the strings of argv. It is not thread-safe.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#include "base/error.h"

/* What a command line asks the program to do. */
enum cli_action {
	CLI_RUN,
	CLI_HELP,
	CLI_VERSION,
	CLI_COMPLETE, /* `--complete`, as the only argument: list the flags for a shell */
};

/* The types of field that a flag can set without a function of its own. */
enum cli_type {
	CLI_OTHER,
	CLI_BOOL,   /* becomes true */
	CLI_STRING, /* becomes the value */
	CLI_NUMBER, /* becomes the value, which must be from `min` to `max` */
};

/*
 * One row of a table. A row with neither a name nor a letter is no flag: it only adds its `help`,
 * or whatever `write_help` writes, to --help. A zeroed row ends the table.
 */
struct cli_flag {
	const char *name;  /* without its dashes, or NULL */
	char letter;	   /* or 0 */
	const char *value; /* what --help calls the value; NULL if the flag takes none */
	/* NULL leaves the flag out of --help. A newline starts an indented line. */
	const char *help;

	/* The field that the flag sets: see CLI_FIELD. By default, the options as a whole. */
	size_t offset;
	enum cli_type type;
	uint64_t min;
	uint64_t max;
	/*
	 * Either function sets the field in place of the default for its type: `parse` from the
	 * flag's value, and `select` from `constant`. The parser puts the flag before any error.
	 */
	int (*parse)(void *field, const char *text, struct error *error);
	int (*select)(void *field, int constant, struct error *error);
	int constant;

	bool value_is_list;	/* `parse` is called for each item between commas */
	bool value_is_optional; /* it must then follow an '=', and `parse` gets NULL without it */
	enum cli_action action; /* anything but CLI_RUN ends the parsing at once */
	/* Above 0 for a flag that applies to only some of the program's modes; higher is fewer. */
	int restriction;
	/* Gives the values that completion offers, one for each index, and NULL after the last. */
	const char *(*choice)(size_t index);
	void (*write_help)(FILE *out);
};

/* Binds a row to a member of the program's options, and tells the parser the member's type. */
/* clang-format off */
#define CLI_FIELD(options_type, member) \
	.offset = offsetof(options_type, member), \
	.type = _Generic(((options_type *)0)->member, \
		bool: CLI_BOOL, const char *: CLI_STRING, uint64_t: CLI_NUMBER, default: CLI_OTHER)
/* clang-format on */

struct cli_program {
	const char *command; /* "record", as in `flamerec record` */
	const char *speaker; /* what its messages begin with */
	/* Its rows, as tables to be read one after the other, so that programs can share one. */
	const struct cli_flag *tables[4];
	int help_column;	/* where the description of a flag begins */
	bool runs_command;	/* the first word that is no flag ends the flags */
	bool blames_long_names; /* an error names a flag by its long name, however it was typed */
	int failure_status;	/* exit statuses */
	int wrong_call_status;
};

/* What is left of a command line when its flags have been applied. */
struct cli_call {
	enum cli_action action;
	char **operands; /* the words that are not flags, in argv */
	int operand_count;
	/* The flag given that has the highest `restriction`, the last row among equals; or NULL. */
	const struct cli_flag *most_restricted;
};

/* Applies each flag in turn to `options`, and may reorder argv. A failure is a wrong call. */
int cli_parse(const struct cli_program *program, int argc, char **argv, void *options,
	      struct cli_call *call, struct error *error);

/* The program's row at `index`, counting through all of its tables, or NULL after the last. */
const struct cli_flag *cli_row(const struct cli_program *program, size_t index);

/* A `parse` for a string field that names a file, and so cannot be empty. */
int cli_parse_path(void *field, const char *text, struct error *error);
