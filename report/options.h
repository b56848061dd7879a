/* The command line of flamerec-report. Options borrow the strings of argv. */
#pragma once

#include "cli/reading.h"
#include "report/flame_style.h"

struct report_options {
	struct profile_options shared;
	const struct view *view; /* NULL for a format that shows none */
	const struct output_format *format;
	const char *function;
	bool instructions; /* --asm */
	size_t limit;	   /* 0 when not given; SIZE_MAX for no limit */
	struct flame_style flame;
	bool redact;
	bool embed_source;
	const char *metric_prefix; /* NULL when not given */
	bool follow;
	enum cli_action action;
};

extern const struct cli_program report_program;

/* Fills zeroed options, which must be released even after a failure. A failure is a wrong call. */
int report_options_parse(struct report_options *options, int argc, char **argv,
			 struct error *error);
void report_options_deinit(struct report_options *options);
