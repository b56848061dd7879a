#include "report/analysis/time_series.h"

#include "base/units.h"

enum {
	BUCKETS_MAX = 1000,
	BUCKETS_MIN = 25,
	/* A cell costs the page about two bytes. */
	CELLS_MAX = 1000000,
};

struct time_axis time_axis_for(const struct profile *profile)
{
	uint64_t items = profile->timeline_length, origin = profile->recording->origin;
	if (!items || profile->end <= profile->start || profile->start < origin)
		return (struct time_axis){0};
	/* A pprof profile says how long it is, and not when any sample was taken. */
	vector_for_each(source, &profile->sources)
		if (source->samples && source->is.flags & SOURCE_UNTIMED)
			return (struct time_axis){0};
	size_t buckets_max = BUCKETS_MAX;
	if (items > CELLS_MAX && profile->entries.count > CELLS_MAX / BUCKETS_MAX)
		buckets_max = MAX(CELLS_MAX / profile->entries.count, BUCKETS_MIN);

	uint64_t step = 10 * NS_PER_US;
	for (unsigned turn = 0; (profile->end - profile->start) / step >= buckets_max; turn++)
		step = turn % 3 == 1 ? step / 2 * 5 : step * 2; /* 1, 2, 5, 10... */
	uint64_t start = profile->start - (profile->start - origin) % step;
	return (struct time_axis){start, step, (uint32_t)((profile->end - start - 1) / step + 1)};
}

uint32_t time_axis_bucket(const struct time_axis *axis, uint64_t time)
{
	uint64_t bucket = (time - MIN(time, axis->start)) / axis->step;
	return (uint32_t)MIN(bucket, axis->buckets - 1);
}

static int add_cell(struct series_set *set, uint32_t series, uint32_t first, uint32_t span,
		    uint64_t amount)
{
	if (!amount || !span)
		return 0;
	if (series >= set->latest.count)
		TRY(vector_resize(&set->latest, series + 1ULL));
	uint32_t *latest = &set->latest.items[series];
	if (*latest) {
		struct series_cell *before = &set->cells.items[*latest - 1];
		if (before->first == first && before->span == span) {
			before->amount += amount;
			return 0;
		}
	}
	if (set->cells.count == UINT32_MAX)
		return -ENOMEM;
	TRY(vector_append(&set->cells,
			  (struct series_cell){*latest, (uint16_t)first, (uint16_t)span, amount}));
	*latest = (uint32_t)set->cells.count;
	return 0;
}

int series_add_at(struct series_set *set, const struct time_axis *axis, uint32_t series,
		  uint64_t time, uint64_t amount)
{
	return add_cell(set, series, time_axis_bucket(axis, time), 1, amount);
}

int series_add_span(struct series_set *set, const struct time_axis *axis, uint32_t series,
		    uint64_t start, uint64_t end)
{
	uint32_t first = time_axis_bucket(axis, start), last = time_axis_bucket(axis, end);
	if (first >= last)
		return add_cell(set, series, first, 1, end - start);
	uint64_t head = axis->start + (first + 1) * axis->step - start;
	uint64_t tail = end - (axis->start + last * axis->step);
	TRY(add_cell(set, series, first, 1, head));
	TRY(add_cell(set, series, first + 1, last - first - 1, axis->step));
	return add_cell(set, series, last, 1, tail);
}

static int compare_cells(const void *first, const void *second)
{
	const struct series_cell *a = first, *b = second;
	return a->first != b->first ? COMPARE(a->first, b->first) : COMPARE(a->amount, b->amount);
}

int series_list_cells(const struct series_set *set, uint32_t series, struct series_cells *list)
{
	list->cells.count = 0;
	for (uint32_t at = series < set->latest.count ? set->latest.items[series] : 0; at;
	     at = set->cells.items[at - 1].earlier)
		TRY(vector_append(&list->cells, set->cells.items[at - 1]));
	vector_sort_tail(&list->cells, 0, compare_cells);
	return 0;
}

void series_set_deinit(struct series_set *set)
{
	vector_deinit(&set->cells);
	vector_deinit(&set->latest);
}
