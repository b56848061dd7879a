#include "report/formats/html/series.h"

#include "report/formats/html/parts.h"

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
