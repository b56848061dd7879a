/* The places where threads wait, as `sched` and the summary list them. */
#pragma once

#include "report/analysis/places.h"
#include "report/report.h"
#include "report/text/page.h"

/* Each of these three takes off-CPU weights, and gives a new array or NULL on failure. */

/* The heaviest places, with a row for each name of a thread. */
json_t *place_rows_by_comm(struct site_finder *finder, const struct profile_weights *weights,
			   size_t limit);

/* Who waits for whom: the heaviest pairs of a place and its waker's place, idle threads last. */
json_t *place_rows_by_waker(struct site_finder *finder, const struct profile_weights *weights,
			    size_t limit);

/*
 * Each kind of waiting, with its heaviest places by pool. A `limit` of 0 asks for the few that suit
 * a summary.
 */
json_t *place_rows_by_kind(struct site_finder *finder, const struct profile_weights *weights,
			   size_t limit);

/* The waiting of idle threads, in what place_rows_by_kind() gave. */
uint64_t place_rows_idle_ns(const json_t *rows);

void place_rows_print_wakers(struct page *page, const json_t *rows);

/* With `fold_idle`, the idle threads take one line. */
void place_rows_print_kinds(struct page *page, const json_t *rows, bool fold_idle);
