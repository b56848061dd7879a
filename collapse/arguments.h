/* The command line of flamerec-collapse. */
#pragma once

#include "cli/reading.h"

extern const struct cli_program collapse_program;

/* Fills zeroed options, which must be released even after a failure. A failure is a wrong call. */
int arguments_parse(int argc, char **argv, struct profile_options *options, enum cli_action *action,
		    struct error *error);
