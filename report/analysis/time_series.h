/* Amounts over time, in buckets. Series are numbered from 1. A zeroed set is empty. */
#pragma once

#include "profile/profile.h"

/* The buckets begin at round times after the recording's start, which --time can name exactly. */
struct time_axis {
	uint64_t start;
	uint64_t step;
	uint32_t buckets; /* 0 if the profile has no times */
};

struct time_axis time_axis_for(const struct profile *profile);

/* A time outside the axis goes to the nearest bucket. */
uint32_t time_axis_bucket(const struct time_axis *axis, uint64_t time);

/* `span` buckets in a row that each hold `amount`. */
struct series_cell {
	uint32_t earlier; /* one more than the index of the series' cell before it, or 0 */
	uint16_t first;
	uint16_t span;
	uint64_t amount;
};

struct series_set {
	VECTOR(struct series_cell) cells;
	VECTOR(uint32_t) latest; /* by series: one more than its latest cell's index */
};

/* Each gives 0 or -ENOMEM. Amounts that come in order of time share their cells. */
int series_add_at(struct series_set *set, const struct time_axis *axis, uint32_t series,
		  uint64_t time, uint64_t amount);
int series_add_span(struct series_set *set, const struct time_axis *axis, uint32_t series,
		    uint64_t start, uint64_t end);

/* AUTO_VECTOR releases it. */
struct series_cells {
	VECTOR(struct series_cell) cells;
};

/* Replaces `list` with one series' cells, in order of time. Gives 0 or -ENOMEM. */
int series_list_cells(const struct series_set *set, uint32_t series, struct series_cells *list);

void series_set_deinit(struct series_set *set);
