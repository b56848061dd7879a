/* --follow: keeps a file of metrics up to date from a recording that is still being made. */
#pragma once

#include "report/options.h"

/* Fails for flags that cannot be used with --follow. */
int follow_check_options(const struct report_options *options, struct error *error);

/* Runs until the recording ends or its pipe closes. It calls `warn` once for each warning. */
int follow_run(const struct report_options *options, void (*warn)(const char *sentence),
	       struct error *error);
