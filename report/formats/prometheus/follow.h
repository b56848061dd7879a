/* --follow: keeps a file of metrics up to date from a recording that is still being made. */
#pragma once

#include "report/options.h"

/* Refuses flags that cannot go with it. */
int follow_check_options(const struct report_options *options, struct error *error);

/* Returns when the recording ends or its pipe closes. `warn` gets each sentence once. */
int follow_run(const struct report_options *options, void (*warn)(const char *sentence),
	       struct error *error);
