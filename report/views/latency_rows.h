/*
 * Run-queue latency for the `sched` view: how long threads waited for a CPU after a wake-up and
 * after a preemption, as percentiles and a histogram.
 */
#pragma once

#include "report/analysis/latencies.h"
#include "report/text/page.h"

/* Sets the result's "wakeup_latency" and "preemption_latency". Gives 0 or -ENOMEM. */
int latency_rows_add(const struct latencies *latencies, json_t *result);
void latency_rows_print(struct page *page, const json_t *result);
