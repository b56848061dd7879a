/* The summary's table of the program's own functions (report/analysis/owners.h). */
#pragma once

#include "report/views/function_rows.h"

/* A new array of the heaviest, or NULL on failure. A `limit` of 0 asks for a screenful. */
json_t *owner_rows_list(const struct function_rows *rows, size_t limit);

/* Prints the result's "weight" and "own_functions". */
void owner_rows_print(struct page *page, const json_t *result);
