/*
 * The hot path: the chain of calls that follows the heaviest child down from the root. It shows
 * where the weight goes when it is divided among many small functions. It passes over
 * start-up code, unnamed code, and what was inlined from a standard library.
 */
#pragma once

#include "report/text/page.h"
#include "tree/tree.h"

/* A new array of the few functions on the path at which the weight divides, or NULL on failure. */
json_t *hot_path_rows(const struct profile *profile, const struct profile_tree *tree);
void hot_path_print(struct page *page, const json_t *rows);

/* Appends what that prints after its label: "main (90.0%) > parse (45.0%)". */
void hot_path_add_text(struct buffer *out, const json_t *rows);
