/* Writes a set of time series as one of the page's parts. */
#pragma once

#include "report/analysis/time_series.h"

/* Adds the series from 1 to `last`. It sorts the set, so nothing can be added to it afterwards. */
int series_add_part(struct series_set *set, uint32_t last, const char *name, struct buffer *html);
