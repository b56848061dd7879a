#include "report/analysis/counter_readings.h"

#include "profile/timeline.h"

bool readings_exist(const struct profile *profile)
{
	vector_for_each(source, &profile->sources)
		if (source->is.use == SOURCE_COUNTED)
			return true;
	return false;
}

int readings_explain_absence(const char *input, struct error *error)
{
	return error_set(
		error, ENODATA,
		"%s has no counters; record some with: flamerec record --count default -- CMD",
		input);
}

static int compare_times(const void *first, const void *second)
{
	const struct profile_reading *a = first, *b = second;
	if (a->time != b->time)
		return COMPARE(a->time, b->time);
	if (a->counter.since != b->counter.since)
		return COMPARE(a->counter.since, b->counter.since);
	return COMPARE(id_map_key(a->counter.source, a->cpu),
		       id_map_key(b->counter.source, b->cpu));
}

static int take_reading(void *timeline, const struct profile_reading *reading, struct error *error)
{
	return sorter_add(timeline, reading, error);
}

static int tally_in_order(struct readings *readings, struct error *error)
{
	struct sorter *timeline = &readings->timeline;
	*timeline = SORTER_OF(struct profile_reading, compare_times);
	TRY(timeline_replay_readings(readings->profile, take_reading, timeline, error));
	TRY(sorter_rewind(timeline, error));
	uint64_t covered_until = 0;
	for (const struct profile_reading *reading; (reading = sorter_item(timeline));) {
		TRY(counter_tally_add(&readings->tally, reading->cpu, &reading->counter));
		uint64_t from = MAX(covered_until, reading->counter.since);
		readings->span += reading->time - MIN(from, reading->time);
		readings->moments += !readings->moments || reading->time != covered_until;
		covered_until = reading->time;
		TRY(sorter_step(timeline, error));
	}
	return 0;
}

static int sum_all(struct readings *readings, struct error *error)
{
	const struct profile *profile = readings->profile;
	TRY(tally_in_order(readings, error));
	TRY(counter_tally_sort(&readings->tally));
	TRY(vector_resize(&readings->totals, profile->sources.count));
	vector_for_each(cell, &readings->tally.cells)
		counter_sum_add(&readings->totals.items[cell->source], &cell->total);

	AUTO_VECTOR struct source_list counted = {0};
	vector_for_each(source, &profile->sources)
		if (counter_sum_ran(&readings->totals.items[source->is.id]))
			TRY(vector_append(&counted.sources, source->is));
	return ratios_find(&readings->ratios, &counted);
}

static int warn(const struct readings *readings, struct profile_warnings *warnings)
{
	const struct selection *filter = readings->profile->selection;
	if (filter->from || filter->to)
		TRY(profile_warnings_add(warnings,
					 "counters cover each whole interval that --time touches"));
	if (selection_is_by_task(filter))
		TRY(profile_warnings_add(
			warnings,
			"counters are for the whole target; only --cpu and --time filter them"));
	vector_for_each(cell, &readings->tally.cells)
		if (!counter_sum_ran(&cell->total) &&
		    counter_sum_ran(&readings->totals.items[cell->source]))
			TRY(profile_warnings_add(
				warnings, "%s never ran on some CPUs, which its total lacks",
				readings->profile->sources.items[cell->source].is.name));
	return 0;
}

int readings_sum(struct readings *readings, const struct profile *profile,
		 struct profile_warnings *warnings, struct error *error)
{
	readings->profile = profile;
	const struct selection *filter = profile->selection;
	if (!readings_exist(profile))
		return readings_explain_absence(profile->recording->inputs.items[0].name, error);
	if (!profile->reading_count && filter->cpus.cpus.count)
		return error_set(
			error, ENODATA,
			"no counter was read on those CPUs; counters are kept by CPU only when recorded with -a, -G or -C");
	if (!profile->reading_count && (filter->from || filter->to))
		return error_set(error, ENODATA, "no counter was read in that time; widen --time");
	TRY(sum_all(readings, error));
	return warn(readings, warnings);
}

void readings_deinit(struct readings *readings)
{
	counter_tally_deinit(&readings->tally);
	vector_deinit(&readings->totals);
	vector_deinit(&readings->ratios.ratios);
	sorter_deinit(&readings->timeline);
}
