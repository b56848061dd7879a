/* The counters view as text. */
#pragma once

#include "report/text/page.h"

void counters_view_print(struct page *page, const json_t *result);
