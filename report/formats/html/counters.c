/*
 * Gives the page a value for each counter in each time bucket, summed over the CPUs. A reading is
 * spread evenly over the time that it covers, and a bucket that no reading covers is null.
 */
#include <math.h>

#include "report/formats/html/viewer.h"

static void add_reading(const struct time_axis *axis, const struct profile_reading *reading,
			double *values)
{
	const struct event_counter *counter = &reading->counter;
	if (reading->time <= counter->since || (counter->enabled && !counter->running))
		return;
	double rate = (double)counter->value / (double)(reading->time - counter->since);
	if (counter->running)
		rate *= (double)counter->enabled / (double)counter->running;
	uint32_t last = time_axis_bucket(axis, reading->time - 1);
	for (uint32_t bucket = time_axis_bucket(axis, counter->since); bucket <= last; bucket++) {
		uint64_t start = axis->start + bucket * axis->step;
		uint64_t from = MAX(start, counter->since);
		uint64_t to = bucket == axis->buckets - 1 ? reading->time
							  : MIN(start + axis->step, reading->time);
		if (from < to)
			values[bucket] = (isnan(values[bucket]) ? 0 : values[bucket]) +
					 rate * (double)(to - from);
	}
}

static int add_counter(const struct viewer *viewer, const struct event_source *source, json_t *list)
{
	const struct time_axis *axis = &viewer->axis;
	AUTO_FREE double *values = calloc(axis->buckets, sizeof(*values));
	if (!values)
		return -ENOMEM;
	for (uint32_t bucket = 0; bucket < axis->buckets; bucket++)
		values[bucket] = NAN;
	vector_for_each(reading, &viewer->report->profile.readings)
		if (reading->counter.source == source->id)
			add_reading(axis, reading, values);

	json_t *counter = json_pack("{so}", "name", value_text(source->name));
	TRY(value_append(list, counter));
	json_t *series = value_add_array(counter, "values");
	for (uint32_t bucket = 0; bucket < axis->buckets; bucket++)
		TRY(value_append(series,
				 isnan(values[bucket]) ? json_null() : json_real(values[bucket])));
	return 0;
}

int viewer_add_counters(struct viewer *viewer)
{
	json_t *list = value_add_array(viewer->about, "counters");
	if (!list)
		return -ENOMEM;
	vector_for_each(source, &viewer->report->profile.sources)
		if (viewer->axis.buckets && source->is.use == SOURCE_COUNTED &&
		    source->is.status == SOURCE_WORKING)
			TRY(add_counter(viewer, &source->is, list));
	return 0;
}
