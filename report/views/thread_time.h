/* The summary's account of the threads' time: its states, the bottleneck, and the waiting. */
#pragma once

#include "report/report.h"
#include "report/text/page.h"

/* Sets "states", "busy", "waiting", "bottleneck" and "mostly_waiting" (docs/reports.md). */
MUST_CHECK int thread_time_add(struct report *report, json_t *result, struct error *error);

/* Whether waiting took enough of the busy threads' time to be worth a look. */
bool thread_time_waited_notably(const json_t *result);

/* Appends the sentence on the bottleneck, if there is one. */
void thread_time_add_bottleneck(struct buffer *out, const json_t *result);

/* Each prints its section of that result, if it has one. */
void thread_time_print_states(struct page *page, const json_t *result);
void thread_time_print_waiting(struct page *page, const json_t *result);
