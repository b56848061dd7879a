/* The counters view as text. */
#pragma once

#include "report/text/page.h"

void counters_view_print(struct page *page, const json_t *result);
void counters_view_print_series(struct page *page, const json_t *result, const json_t *rows);
