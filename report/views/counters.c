/* The counters view as JSON; counters_text.c prints it. */
#include "report/views/view.h"

#include <math.h>

#include "report/analysis/counter_readings.h"
#include "report/views/counters_text.h"
#include "report/views/parts.h"

static const struct event_source *source_at(const struct readings *readings, uint32_t id)
{
	return &readings->profile->sources.items[id].is;
}

static json_t *whole_number(double count)
{
	return json_integer(count < 0x1p63 ? llround(count) : INT64_MAX);
}

static json_t *amount(const struct event_source *source, const struct counter_sum *sum)
{
	if (!counter_sum_ran(sum))
		return json_null();
	double scale = meaning_scale(source);
	return scale == 1 ? whole_number(sum->value) : json_real(sum->value * scale);
}

static const char *status_of(const struct event_source *source, const struct counter_sum *sum)
{
	if (source->status != SOURCE_WORKING)
		return source->status == SOURCE_NOT_PERMITTED ? "not permitted" : "not supported";
	return counter_sum_ran(sum) ? "counted" : "never ran";
}

static json_t *counter_row(const struct readings *readings, const struct event_source *source)
{
	const struct counter_sum *sum = &readings->totals.items[source->id];
	bool ran = counter_sum_ran(sum);
	double rate = readings->span ? sum->value * meaning_scale(source) * NS_PER_S /
					       (double)readings->span
				     : 0;
	return json_pack(
		"{so si ss so sb so so so so so}", "name", value_text(source->name), "group",
		(int)source->leader, "status", status_of(source, sum), "mode",
		value_text(meaning_mode(source)), "uncore", !!(source->flags & SOURCE_UNCORE),
		"unit", value_text(source->unit == UNIT_NANOSECONDS ? "ns" : source->label),
		"value", amount(source, sum), "raw", ran ? whole_number(sum->raw) : json_null(),
		"per_second", ran && readings->span ? json_real(rate) : json_null(),
		"counted_percent", ran ? json_real(100 * counter_sum_coverage(sum)) : json_null());
}

static json_t *quotient(const struct ratio *ratio, const struct counter_sum *sums)
{
	const struct counter_sum *above = &sums[ratio->numerator],
				 *below = &sums[ratio->denominator];
	bool known = counter_sum_ran(above) && counter_sum_ran(below) && below->value > 0;
	return known ? json_real(above->value / below->value) : json_null();
}

static json_t *ratio_row(const struct readings *readings, const struct ratio *ratio)
{
	const struct event_source *above = source_at(readings, ratio->numerator);
	const struct event_source *below = source_at(readings, ratio->denominator);
	return json_pack("{ss ss so so sb so so sb}", "name", ratio->kind->key, "title",
			 ratio->kind->title, "mode", value_text(meaning_mode(above)), "value",
			 quotient(ratio, readings->totals.items), "is_share", ratio->kind->is_share,
			 "numerator", value_text(above->name), "denominator",
			 value_text(below->name), "same_group", above->leader == below->leader);
}

/* Gives `row` the values and ratios of `sums`, and zeroes those for the next. */
static int fill_slice(const struct readings *readings, json_t *row, struct counter_sum *sums)
{
	json_t *values = value_add_array(row, "values"), *ratios = value_add_array(row, "ratios");
	vector_for_each(source, &readings->profile->sources)
		if (source->is.use == SOURCE_COUNTED)
			TRY(value_append(values, amount(&source->is, &sums[source->is.id])));
	vector_for_each(ratio, &readings->ratios.ratios)
		TRY(value_append(ratios, quotient(ratio, sums)));
	memset(sums, 0, readings->totals.count * sizeof(*sums));
	return ratios ? 0 : -ENOMEM;
}

static int compare_cpus(const void *first, const void *second)
{
	return COMPARE(((const struct counter_cell *)first)->cpu,
		       ((const struct counter_cell *)second)->cpu);
}

static int add_cpus(const struct readings *readings, json_t *rows, struct counter_sum *sums)
{
	AUTO_VECTOR VECTOR(struct counter_cell) cells = {0};
	vector_for_each(cell, &readings->tally.cells)
		if (cell->cpu != EVENT_NO_CPU)
			TRY(vector_append(&cells, *cell));
	vector_sort(&cells, compare_cpus);
	vector_for_each(cell, &cells) {
		sums[cell->source] = cell->total;
		if (cell != vector_last(&cells) && cell[1].cpu == cell->cpu)
			continue;
		json_t *row = json_pack("{so}", "cpu", value_count(cell->cpu));
		TRY(value_append(rows, row));
		TRY(fill_slice(readings, row, sums));
	}
	return rows ? 0 : -ENOMEM;
}

/* Gives a row for each moment of reading, and joins moments if the limit needs that. */
static int list_series(struct report *report, const struct item_sink *sink, struct error *error)
{
	struct readings *readings = &report->readings;
	AUTO_FREE struct counter_sum *sums = calloc(readings->totals.count, sizeof(*sums));
	TRY(sums ? sorter_rewind(&readings->timeline, error) : -ENOMEM);
	uint64_t limit = report_screen_limit(report), taken = 0, since = UINT64_MAX;
	uint64_t in_a_row = readings->moments > limit ? (readings->moments + limit - 1) / limit : 1;
	for (const struct profile_reading *next = sorter_item(&readings->timeline); next;) {
		struct profile_reading reading = *next;
		struct counter_sum step = counter_sum_of(&reading.counter);
		counter_sum_add(&sums[reading.counter.source], &step);
		since = MIN(since, reading.counter.since);
		TRY(sorter_step(&readings->timeline, error));
		next = sorter_item(&readings->timeline);
		if (next && (next->time == reading.time || ++taken % in_a_row))
			continue;
		AUTO_VALUE json_t *row =
			json_pack("{so so}", "start_ns", parts_moment(readings->profile, since),
				  "end_ns", parts_moment(readings->profile, reading.time));
		TRY(fill_slice(readings, row, sums));
		TRY(sink->take(sink->context, TAKE(row)));
		since = UINT64_MAX;
	}
	return 0;
}

static int compute_counters(struct report *report, json_t *result, struct error *error)
{
	struct readings *readings = &report->readings;
	TRY(readings_sum(readings, &report->profile, &report->warnings, error));
	TRY(value_set(result, "span_ns", value_measured(readings->span, readings->span)));
	json_t *counters = value_add_array(result, "counters"),
	       *ratios = value_add_array(result, "ratios");
	vector_for_each(source, &report->profile.sources)
		if (source->is.use == SOURCE_COUNTED)
			TRY(value_append(counters, counter_row(readings, &source->is)));
	vector_for_each(ratio, &readings->ratios.ratios)
		TRY(value_append(ratios, ratio_row(readings, ratio)));
	AUTO_FREE struct counter_sum *sums = calloc(readings->totals.count, sizeof(*sums));
	if (!sums || !ratios)
		return -ENOMEM;
	return add_cpus(readings, value_add_array(result, "cpus"), sums);
}

const struct view view_counters = {
	.name = "counters",
	.purpose = "totals, rates and ratios of --count, by CPU and over time",
	.needs_timeline = true,
	.ignores = IGNORES_WEIGHT | IGNORES_UNIT,
	.compute = compute_counters,
	.print = counters_view_print,
	.stream = {"series", list_series, .print = counters_view_print_series},
};
