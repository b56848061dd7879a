/* The counters view as text. */
#pragma once

#include "report/views/view.h"

void counters_view_print(struct page *page, const json_t *result);
int counters_view_print_series(struct page *page, const json_t *result,
			       const struct item_list *rows);
