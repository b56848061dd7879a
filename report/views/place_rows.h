/* The places where threads wait, as `sched` and the summary list them. */
#pragma once

#include "report/analysis/places.h"
#include "report/report.h"
#include "report/text/page.h"

/* Each of these three gives a new array, or NULL on failure. The weights are off-CPU ones. */

/* The heaviest places, with a row for each name of a thread. */
json_t *place_rows_by_comm(struct site_finder *finder, const struct profile_weights *weights,
			   size_t limit);

/* Who waits for whom: the heaviest pairs of a place and its waker's place, idle threads last. */
json_t *place_rows_by_waker(struct site_finder *finder, const struct profile_weights *weights,
			    size_t limit);

/*
 * Each kind of waiting, with the heaviest of the places, which must be grouped by pool. A `limit`
 * of 0 asks for the few that suit a summary.
 */
json_t *place_rows_by_kind(const struct places *places, size_t limit);

/* What those rows have as their "kind". */
const char *place_rows_kind_name(enum wait_kind kind);

void place_rows_print_wakers(struct page *page, const json_t *rows);

/* With `fold_idle`, the idle threads take one line. */
void place_rows_print_kinds(struct page *page, const json_t *rows, bool fold_idle);

/* The heaviest place of the rows by kind, other than those that wait for work, or NULL. */
const json_t *place_rows_heaviest(const json_t *rows);

/* Appends a place's row as a sentence. */
void place_rows_add_sentence(struct buffer *out, const json_t *place);
