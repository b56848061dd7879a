/* The run-queue histograms of the `sched` view. */
#pragma once

#include "report/analysis/waits.h"
#include "report/text/page.h"

/* Sets the result's "wakeup_latency" and "preemption_latency". Gives 0 or -ENOMEM. */
int latency_rows_add(const struct wait_index *index, json_t *result);
void latency_rows_print(struct page *page, const json_t *result);
