#include "report/analysis/counter_tally.h"

void counter_sum_add(struct counter_sum *sum, const struct counter_sum *more)
{
	sum->value += more->value;
	sum->raw += more->raw;
	sum->enabled += more->enabled;
	sum->running += more->running;
	sum->readings += more->readings;
}

struct counter_sum counter_sum_of(const struct event_counter *reading)
{
	struct counter_sum sum = {
		.raw = (double)reading->value,
		.enabled = (double)reading->enabled,
		.running = (double)reading->running,
		.readings = 1,
	};
	sum.value = reading->running ? sum.raw / counter_sum_coverage(&sum) : sum.raw;
	return sum;
}

/*
 * A multiplexed counter may not run at all in an interval. That interval is then estimated at the
 * counter's rate so far, or if it has never run, at the first rate that is seen afterwards.
 */
static double fill_gap(const struct counter_sum *before, const struct counter_sum *step)
{
	if (step->running == 0 && before->running > 0)
		return step->enabled * before->raw / before->running;
	if (step->running > 0 && before->running == 0)
		return before->enabled * step->raw / step->running;
	return 0;
}

int counter_tally_add(struct counter_tally *tally, uint32_t cpu,
		      const struct event_counter *reading)
{
	uint64_t key = id_map_key(reading->source, cpu);
	if (!id_map_find(&tally->cell_indexes, key)) {
		TRY(vector_append(&tally->cells,
				  (struct counter_cell){.source = reading->source, .cpu = cpu}));
		TRY(id_map_set(&tally->cell_indexes, key, (uint32_t)tally->cells.count - 1));
	}
	struct counter_cell *cell = &tally->cells.items[*id_map_find(&tally->cell_indexes, key)];
	struct counter_sum step = counter_sum_of(reading);
	step.value += fill_gap(&cell->total, &step);
	counter_sum_add(&cell->total, &step);
	counter_sum_add(&cell->recent, &step);
	return 0;
}

static int compare_cells(const void *first, const void *second)
{
	const struct counter_cell *a = first, *b = second;
	return COMPARE(id_map_key(a->source, a->cpu), id_map_key(b->source, b->cpu));
}

int counter_tally_sort(struct counter_tally *tally)
{
	vector_sort(&tally->cells, compare_cells);
	for (uint32_t i = 0; i < tally->cells.count; i++) {
		const struct counter_cell *cell = &tally->cells.items[i];
		TRY(id_map_set(&tally->cell_indexes, id_map_key(cell->source, cell->cpu), i));
	}
	return 0;
}

const struct counter_cell *counter_tally_find(const struct counter_tally *tally, uint32_t source,
					      uint32_t cpu)
{
	const uint32_t *index = id_map_find(&tally->cell_indexes, id_map_key(source, cpu));
	return index ? &tally->cells.items[*index] : NULL;
}

void counter_tally_deinit(struct counter_tally *tally)
{
	vector_deinit(&tally->cells);
	id_map_deinit(&tally->cell_indexes);
}
