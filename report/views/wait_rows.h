/* The site of a single wait, and the sums by cause and by pair of threads, as JSON. */
#pragma once

#include "report/analysis/wait_sums.h"
#include "report/text/value.h"

/* The stack's site as a JSON string, such as "update > pthread_mutex_lock", or JSON's null. */
json_t *wait_rows_where_of_stack(struct site_finder *finder, uint32_t stack);

/* A waker that was seen, as parts_waker() describes it, with "where" it did the waking. */
json_t *wait_rows_waker(struct site_finder *finder, const struct sched_waker *waker);

/* A new array of the `limit` heaviest sums of off-CPU weights, or NULL when memory runs out. */
json_t *wait_rows_list(struct site_finder *finder, const struct profile_weights *weights,
		       enum wait_grouping grouping, size_t limit);
