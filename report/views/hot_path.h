/* The heaviest line of calls in a tree. It says what a flat list of small functions cannot. */
#pragma once

#include "tree/tree.h"
#include "report/text/page.h"

/* The few functions on that line at which the weight divides. Follows report/text/value.h. */
json_t *hot_path_rows(const struct profile_tree *tree);
void hot_path_print(struct page *page, const json_t *rows);
