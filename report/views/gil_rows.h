/* The `sched` view's table of who held Python's GIL while other threads waited for it. */
#pragma once

#include "report/analysis/places.h"
#include "report/report.h"
#include "report/text/page.h"

/* Sets "gil_holders", which is null without wakers or without any wait for the GIL. */
MUST_CHECK int gil_rows_add(const struct report *report, const struct places *places, size_t limit,
			    json_t *result, struct error *error);

void gil_rows_print(struct page *page, const json_t *result);
