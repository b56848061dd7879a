#include "lib/capture/groups.h"

/* Finds a group's last totals. In `values`, each group has its size, then that many totals. */
static int find_place(struct group_totals *totals, uint64_t id, uint32_t count, uint64_t **last)
{
	const uint32_t *known = id_map_find(&totals->places, id);
	size_t place = known ? *known : 0;
	if (!known || totals->values.items[place] < count) {
		place = totals->values.count;
		TRY(vector_resize(&totals->values, place + 1 + count));
		TRY(id_map_set(&totals->places, id, (uint32_t)place));
		totals->values.items[place] = count;
	}
	*last = &totals->values.items[place + 1];
	return 0;
}

int group_totals_update(struct group_totals *totals, const struct perf_record *record,
			struct group_deltas *deltas)
{
	const struct perf_values *values = &record->sample.values;
	deltas->count = values->count > 1 ? MIN(values->count, EVENT_VALUES_MAX) : 0;
	if (likely(!deltas->count))
		return 0;
	uint64_t *last;
	TRY(find_place(totals, record->stream, deltas->count, &last));
	for (uint32_t i = 0; i < deltas->count; i++) {
		uint64_t total = perf_word(values->words, (size_t)i * values->entry_words);
		deltas->values[i] = total >= last[i] ? total - last[i] : total;
		last[i] = total;
	}
	return 0;
}

void group_totals_deinit(struct group_totals *totals)
{
	id_map_deinit(&totals->places);
	vector_deinit(&totals->values);
}
