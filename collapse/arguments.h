/* The command line of flamerec-collapse. */
#pragma once

#include <stdio.h>

#include "cli/reading.h"

enum collapse_action {
	COLLAPSE_FOLD,
	COLLAPSE_HELP,
	COLLAPSE_VERSION,
};

/* Fills zeroed options. A failure is a wrong call. */
int arguments_parse(int argc, char **argv, struct profile_options *options,
		    enum collapse_action *action, struct error *error);

void arguments_write_help(FILE *file);
