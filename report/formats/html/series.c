#include "report/formats/html/series.h"

#include "base/units.h"
#include "report/formats/html/parts.h"

enum {
	BUCKETS_MAX = 1000,
	BUCKETS_MIN = 25,
	/* A cell costs the page about two bytes. */
	CELLS_MAX = 1000000,
};

struct time_axis time_axis_for(const struct profile *profile)
{
	size_t items = profile->samples.count + profile->intervals.count;
	if (!items || profile->end <= profile->start || profile->start < profile->origin)
		return (struct time_axis){0};
	size_t most = BUCKETS_MAX;
	if (items > CELLS_MAX && profile->entries.count > CELLS_MAX / BUCKETS_MAX)
		most = MAX(CELLS_MAX / profile->entries.count, BUCKETS_MIN);

	uint64_t step = 10 * NS_PER_US;
	for (unsigned turn = 0; (profile->end - profile->start) / step >= most; turn++)
		step = turn % 3 == 1 ? step / 2 * 5 : step * 2; /* 1, 2, 5, 10... */
	uint64_t start = profile->start - (profile->start - profile->origin) % step;
	return (struct time_axis){start, step, (uint32_t)((profile->end - start - 1) / step + 1)};
}

uint32_t time_axis_bucket(const struct time_axis *axis, uint64_t time)
{
	uint64_t bucket = (time - MIN(time, axis->start)) / axis->step;
	return (uint32_t)MIN(bucket, axis->buckets - 1);
}

static int add_cell(struct series_set *set, struct series_cell cell)
{
	if (!cell.amount || !cell.span)
		return 0;
	if (cell.series >= set->latest.count)
		TRY(vector_resize(&set->latest, cell.series + 1ULL));
	size_t *latest = &set->latest.items[cell.series];
	if (*latest) {
		struct series_cell *before = &set->cells.items[*latest - 1];
		if (before->first == cell.first && before->span == cell.span) {
			before->amount += cell.amount;
			return 0;
		}
	}
	TRY(vector_append(&set->cells, cell));
	*latest = set->cells.count;
	return 0;
}

int series_add_at(struct series_set *set, const struct time_axis *axis, uint32_t series,
		  uint64_t time, uint64_t amount)
{
	return add_cell(set, (struct series_cell){series, time_axis_bucket(axis, time), 1, amount});
}

int series_add_span(struct series_set *set, const struct time_axis *axis, uint32_t series,
		    uint64_t start, uint64_t end)
{
	uint32_t first = time_axis_bucket(axis, start), last = time_axis_bucket(axis, end);
	if (first >= last)
		return add_cell(set, (struct series_cell){series, first, 1, end - start});
	uint64_t head = axis->start + (first + 1) * axis->step - start;
	uint64_t tail = end - (axis->start + last * axis->step);
	TRY(add_cell(set, (struct series_cell){series, first, 1, head}));
	TRY(add_cell(set, (struct series_cell){series, first + 1, last - first - 1, axis->step}));
	return add_cell(set, (struct series_cell){series, last, 1, tail});
}

static int compare_cells(const void *first, const void *second)
{
	const struct series_cell *a = first, *b = second;
	if (a->series != b->series)
		return COMPARE(a->series, b->series);
	return a->first != b->first ? COMPARE(a->first, b->first) : COMPARE(a->amount, b->amount);
}

int series_add_part(struct series_set *set, uint32_t last, const char *name, struct buffer *html)
{
	enum {
		LENGTHS,
		FIRSTS,
		SPANS,
		AMOUNTS,
		COLUMNS
	};
	struct column columns[COLUMNS] = {0};
	vector_sort(&set->cells, compare_cells);
	size_t at = 0;
	for (uint64_t series = 0; series <= last; series++) {
		size_t begin = at;
		for (; at < set->cells.count && set->cells.items[at].series == series; at++) {
			const struct series_cell *cell = &set->cells.items[at];
			column_add(&columns[FIRSTS],
				   cell->first - (at > begin ? cell[-1].first : 0));
			column_add(&columns[SPANS], cell->span);
			column_add(&columns[AMOUNTS], cell->amount);
		}
		column_add(&columns[LENGTHS], at - begin);
	}
	int result = part_add_columns(html, name, columns, COLUMNS);
	columns_deinit(columns, COLUMNS);
	return result;
}

void series_set_deinit(struct series_set *set)
{
	vector_deinit(&set->cells);
	vector_deinit(&set->latest);
}
