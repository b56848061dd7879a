/* The JSON and the words for one change of a comparison, which every format shares. */
#pragma once

#include "diff/diff.h"
#include "report/text/page.h"
#include "report/text/value.h"

/* "grew" or "shrank" if it is significant; else "with the total", or "noise". */
const char *changes_verdict(const struct profile_diff *diff, const struct diff_change *change);

/* A new object with both sides, their difference and the verdict, or NULL if memory runs out. */
json_t *changes_describe(const struct profile_diff *diff, const struct diff_change *change);

/* The same for a function's change, with its names. */
json_t *changes_describe_function(const struct profile *profile, const struct profile_diff *diff,
				  const struct diff_function *function);

/* Sets the keys `total`, `significant_count` and `worst`. Gives 0 or -ENOMEM. */
MUST_CHECK int changes_set_outcome(json_t *result, const struct profile *profile,
				   const struct profile_diff *diff);

/* "+12.5%", "new" or "gone", for an object from changes_describe(). */
struct units_text changes_percent(const json_t *change);

/* Appends "1.00 s -> 1.30 s (+30.0%)", for an object from changes_describe(). */
void changes_add_summary(struct buffer *out, const json_t *change);

/* Appends the one sentence that sums up a result with the keys of changes_set_outcome(). */
void changes_add_verdict(struct buffer *out, const json_t *result);
