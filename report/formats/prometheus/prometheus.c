/* --format prometheus, for a recording that is read once. */
#include "profile/timeline.h"
#include "report/analysis/counter_readings.h"
#include "report/formats/output_format.h"
#include "report/formats/prometheus/metrics.h"

static int add_counters(struct metrics *metrics, struct report *report, struct error *error)
{
	const struct profile *profile = &report->profile;
	TRY(readings_sum(&report->readings, profile, &report->warnings, error));
	AUTO_FREE uint32_t *indexes = calloc(profile->sources.count, sizeof(*indexes));
	if (!indexes)
		return -ENOMEM;
	vector_for_each(known, &profile->sources) {
		struct event_source source = known->is;
		indexes[source.id] = source.use == SOURCE_COUNTED
					     ? (uint32_t)metrics->counted.sources.count
					     : PROFILE_NONE;
		source.leader = indexes[source.leader];
		if (source.use == SOURCE_COUNTED)
			TRY(metrics_add_source(metrics, source));
	}
	struct sorter *timeline = &report->readings.timeline;
	TRY(sorter_rewind(timeline, error));
	for (const struct profile_reading *reading; (reading = sorter_item(timeline));) {
		struct event_counter counter = reading->counter;
		counter.source = indexes[counter.source];
		if (counter.source != PROFILE_NONE)
			TRY(counter_tally_add(&metrics->tally, reading->cpu, &counter));
		TRY(sorter_step(timeline, error));
	}
	return 0;
}

struct wait_counter {
	struct metrics *metrics;
	const struct profile_matcher *matcher;
};

static int take_interval(void *context, const struct sched_interval *interval)
{
	struct wait_counter *counter = context;
	if (profile_matcher_keeps(counter->matcher, interval->thread, interval->state,
				  interval->stack, 0))
		metrics_take_interval(counter->metrics, interval);
	return 0;
}

static int add_waits(struct metrics *metrics, const struct report *report, struct error *error)
{
	const struct profile *profile = &report->profile;
	struct wait_counter counter = {metrics, &report->matcher};
	metrics->after_preemption.measured = profile->recording->has_switches;
	vector_for_each(info, &profile->recording->info)
		metrics_take_info(metrics, info);
	metrics->lost_records = (double)profile->losses[LOSS_TIMING].count +
				(double)profile->losses[LOSS_OUTPUT].count;
	return timeline_replay(
		profile, &(struct timeline_consumer){&counter, .interval = take_interval}, error);
}

static int write_prometheus(struct report *report, FILE *out, struct error *error)
{
	CLEANUP(metrics_deinit) struct metrics metrics = {0};
	if (readings_exist(&report->profile))
		TRY(add_counters(&metrics, report, error));
	TRY(add_waits(&metrics, report, error));
	if (metrics_are_empty(&metrics))
		return readings_explain_absence(report->recording.inputs.items[0].name, error);
	return metrics_write(&metrics, report->options->metric_prefix, out);
}

const struct output_format output_format_prometheus = {
	.name = "prometheus",
	.ending = ".prom",
	.purpose = "counters and histograms of waits, as metrics",
	.needs_timeline = true,
	.ignores = IGNORES_WEIGHT | IGNORES_UNIT,
	.write = write_prometheus,
};
