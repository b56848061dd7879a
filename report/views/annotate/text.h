/* The text of the annotate view. */
#pragma once

#include "report/text/page.h"

void annotate_print(struct page *page, const json_t *result);
