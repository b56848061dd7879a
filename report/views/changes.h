/* How a comparison's numbers read, in each format. Makers follow report/text/value.h. */
#pragma once

#include "diff/diff.h"
#include "report/text/page.h"
#include "report/text/value.h"

/* "grew" or "shrank" if it is significant; else "with the total", or "noise". */
const char *changes_verdict(const struct profile_diff *diff, const struct diff_change *change);

/* Both sides, their difference, and the verdict. */
json_t *changes_describe(const struct profile_diff *diff, const struct diff_change *change);

/* "+12.5%", "new" or "gone", for such an object. */
struct units_text changes_percent(const json_t *change);

/* "1.00 s -> 1.30 s (+30.0%)", for the same. */
void changes_add_summary(struct buffer *out, const json_t *change);
