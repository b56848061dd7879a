/* The part of the summary that says how far to believe the rest. */
#pragma once

#include "report/text/page.h"
#include "report/views/function_rows.h"

/* Sets the result's "quality" and "unnamed_modules" from `rows`. Gives 0 or -ENOMEM. */
int trust_add(const struct report *report, const struct function_rows *rows, json_t *result);

/* Prints those, and the result's warnings. */
void trust_print(struct page *page, const json_t *result);

/* Appends the same without the warnings, as one paragraph. */
void trust_add_sentences(struct buffer *out, const json_t *result);
