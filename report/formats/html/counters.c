/*
 * Gives the page a value for each counter in each time bucket, summed over the CPUs. A reading is
 * spread evenly over the time that it covers, and a bucket that no reading covers is null.
 */
#include <math.h>

#include "profile/timeline.h"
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

struct curves {
	const struct time_axis *axis;
	struct id_map firsts; /* by source: where its buckets start in `values` */
	VECTOR(double) values;
};

static void curves_deinit(struct curves *curves)
{
	id_map_deinit(&curves->firsts);
	vector_deinit(&curves->values);
}

static int take_reading(void *context, const struct profile_reading *reading,
			struct error *error UNUSED)
{
	struct curves *curves = context;
	const uint32_t *first = id_map_find(&curves->firsts, reading->counter.source);
	if (first)
		add_reading(curves->axis, reading, &curves->values.items[*first]);
	return 0;
}

static int add_counter(const struct curves *curves, const struct event_source *source, json_t *list)
{
	const uint32_t *first = id_map_find(&curves->firsts, source->id);
	if (!first)
		return 0;
	json_t *counter = json_pack("{so}", "name", value_text(source->name));
	TRY(value_append(list, counter));
	json_t *series = value_add_array(counter, "values");
	for (uint32_t bucket = 0; bucket < curves->axis->buckets; bucket++) {
		double value = curves->values.items[*first + bucket];
		TRY(value_append(series, isnan(value) ? json_null() : json_real(value)));
	}
	return 0;
}

int viewer_add_counters(struct viewer *viewer, struct error *error)
{
	const struct profile *profile = &viewer->report->profile;
	json_t *list = value_add_array(viewer->about, "counters");
	if (!list || !viewer->axis.buckets)
		return list ? 0 : -ENOMEM;
	CLEANUP(curves_deinit) struct curves curves = {.axis = &viewer->axis};
	vector_for_each(source, &profile->sources) {
		if (source->is.use != SOURCE_COUNTED || source->is.status != SOURCE_WORKING)
			continue;
		TRY(id_map_set(&curves.firsts, source->is.id, (uint32_t)curves.values.count));
		for (uint32_t bucket = 0; bucket < viewer->axis.buckets; bucket++)
			TRY(vector_append(&curves.values, NAN));
	}
	TRY(timeline_replay_readings(profile, take_reading, &curves, error));
	vector_for_each(source, &profile->sources)
		TRY(add_counter(&curves, &source->is, list));
	return 0;
}
