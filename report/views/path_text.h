/* The text of the `path` view. */
#pragma once

#include "report/text/page.h"

void path_text_print(struct page *page, const json_t *result);
