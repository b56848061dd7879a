/* The parts of the command line that say what to count, and what follows from them. */
#pragma once

#include "record/options.h"

int counter_flags_add_list(struct options *options, const char *text, struct error *error);

/* `path` may be a pipe, or "-". */
int counter_flags_add_config(struct options *options, const char *path, struct error *error);

/* After the last flag: checks them against each other, and fills in the defaults. */
int counter_flags_finish(struct options *options, struct error *error);
