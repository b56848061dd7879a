/* Sums of waiting time, as `sched` and the summary list them. Makers follow report/text/value.h. */
#pragma once

#include "report/analysis/wait_sums.h"
#include "report/text/page.h"
#include "report/text/value.h"

/* "update > pthread_mutex_lock", or null. */
json_t *wait_rows_where_of_stack(struct site_finder *finder, uint32_t stack);

/* The `limit` heaviest sums of off-CPU weights. */
json_t *wait_rows_list(struct site_finder *finder, const struct profile_weights *weights,
		       enum wait_grouping grouping, size_t limit);

void wait_rows_print(struct page *page, const json_t *rows, enum wait_grouping grouping);
