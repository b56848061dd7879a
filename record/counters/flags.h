/* The parts of the command line that say what to count, and what follows from them. */
#pragma once

#include "record/options.h"

/* These parse --count and --count-config into a `struct options`. `path` may be a pipe, or "-". */
int counter_flags_parse_list(void *field, const char *text, struct error *error);
int counter_flags_parse_config(void *field, const char *path, struct error *error);

/* Checks the flags about counters and samples against each other, and fills in their defaults. */
int counter_flags_finish(struct options *options, struct error *error);
