/* The JSON and the words for one change of a comparison, which every format shares. */
#pragma once

#include "diff/diff.h"
#include "report/text/page.h"
#include "report/text/value.h"

/* "grew" or "shrank" if it is significant; else "with the total", or "noise". */
const char *changes_verdict(const struct profile_diff *diff, const struct diff_change *change);

/* A new object with both sides, their difference and the verdict, or NULL if memory runs out. */
json_t *changes_describe(const struct profile_diff *diff, const struct diff_change *change);

/* "+12.5%", "new" or "gone", for an object from changes_describe(). */
struct units_text changes_percent(const json_t *change);

/* Appends "1.00 s -> 1.30 s (+30.0%)", for an object from changes_describe(). */
void changes_add_summary(struct buffer *out, const json_t *change);

/* Appends the one sentence that sums up a result of the view `diff`. */
void changes_add_verdict(struct buffer *out, const json_t *result);
