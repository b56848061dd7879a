/* The commands that the summary suggests, chosen from what it found. */
#pragma once

#include "report/report.h"
#include "report/text/page.h"
#include "tree/functions.h"

/* Sets "next" from the rest of the summary's result, and its functions. Gives 0 or -ENOMEM. */
int next_steps_add(const struct report *report, const struct function_table *functions,
		   json_t *result);
void next_steps_print(struct page *page, const json_t *result);
