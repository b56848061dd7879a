/*
 * The longest waits of the `sched` view. Each comes with its waker, and with the chain of waits
 * behind it: what that waker was itself waiting for, and so on.
 */
#pragma once

#include "profile/sites.h"
#include "report/analysis/longest_waits.h"
#include "report/report.h"
#include "report/text/page.h"

/* Sets the result's "worst_waits". Gives 0 or -ENOMEM. */
int worst_waits_add(const struct report *report, const struct longest_waits *longest,
		    struct site_finder *finder, json_t *result);
void worst_waits_print(struct page *page, const json_t *result);
