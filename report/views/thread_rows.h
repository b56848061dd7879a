/* Threads with their times, as `threads`, `sched` and the summary list them. */
#pragma once

#include "report/report.h"
#include "report/text/page.h"

/* Sets the result's "threads" and "thread_count". Fails, saying why, if there are none. */
int thread_rows_add(struct report *report, json_t *result, struct error *error);

/* Sets the result's "starved" and "thread_count". Gives 0 or -ENOMEM. */
int thread_rows_add_starved(struct report *report, json_t *result);
void thread_rows_print_starved(struct page *page, const json_t *result);
