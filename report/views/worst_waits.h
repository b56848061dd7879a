/* The longest waits of the `sched` view, each with its waker and the chain behind it. */
#pragma once

#include "report/analysis/sites.h"
#include "report/analysis/waits.h"
#include "report/report.h"
#include "report/text/page.h"

/* Sets the result's "worst_waits". Gives 0 or -ENOMEM. */
int worst_waits_add(const struct report *report, const struct wait_index *index,
		    struct site_finder *finder, json_t *result);
void worst_waits_print(struct page *page, const json_t *result);
