/* The stalls that the view `stalls` lists, for a format that shows them in its own way. */
#pragma once

#include "report/analysis/stalls.h"
#include "report/report.h"
#include "report/text/value.h"

/* `take` is lent each stall and its row of the view's result. It gives 0 or -ENOMEM. */
struct stall_sink {
	int (*take)(void *context, const struct stall *stall, json_t *row);
	void *context;
};

/* Gives the sink at most `limit` stalls, longest first, and counts all. It needs switches. */
int stalls_list(struct report *report, size_t limit, const struct stall_sink *sink, uint64_t *count,
		struct error *error);
