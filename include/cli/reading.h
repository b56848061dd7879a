/*
 * The flags that `collapse` and `report` share. A program lists `profile_flags` among its tables,
 * and calls profile_options_finish() after cli_parse(). Its own options must begin with a
 * `struct profile_options`. Zeroed options are the defaults. They borrow the strings of argv.
 */
#pragma once

#include "cli/flags.h"
#include "cli/progress.h"
#include "profile/query.h"

enum profile_exit {
	PROFILE_EXIT_RESULT = 0,
	PROFILE_EXIT_FAILURE = 1, /* unreadable input, nothing to show, or a failed write */
	PROFILE_EXIT_USAGE = 2,
	PROFILE_EXIT_REGRESSION = 3, /* a result, which --fail-above does not allow */
};

struct profile_options {
	path_list inputs;   /* "-" is standard input */
	const char *output; /* NULL or "-" is standard output */
	struct profile_query query;
	bool weight_given;
	struct selection filter;
	struct naming naming;
	struct profile_comparison comparison;
	enum profile_group_by group_by;
	enum profile_waker_detail waker_detail; /* profile_load() adds what `query` needs */
	bool keeps_to_path; /* the profile is to have only what is on the critical path */
	bool strict;
	bool no_limits;
	struct cli_progress *progress; /* set by the program, or NULL */
	bool tells_functions_apart;    /* the result needs profile_identify() */
	bool drops_tiers;	       /* and profile_drop_tiers() */
};

/* What either program says when it runs out of memory. */
#define PROFILE_MEMORY_ADVICE \
	"out of memory; read a part at a time, with --time FROM,TO or --comm NAME"

/* The sections of --help from "Weights" to "Files". */
extern const struct cli_flag profile_flags[];

/*
 * Takes the operands as input files (none means flamerec.frec), and checks the flags against each
 * other. A failure is a wrong call.
 */
int profile_options_finish(struct profile_options *options, const struct cli_call *call,
			   struct error *error);

/* The `parse` of --event, for a program that has a second name for that flag. */
int profile_options_parse_event(void *field, const char *text, struct error *error);

void profile_options_deinit(struct profile_options *options);
