#include "record/counters/counters.h"

#include "base/clock.h"

static int declare(struct counters *counters, struct error *error)
{
	vector_for_each(source, &counters->plan.sources)
		TRY(capture_declare(counters->capture,
				    &(struct event){.type = EVENT_SOURCE, .source = *source},
				    error));
	return notes_announce(&counters->plan.notes, counters->capture, error);
}

int counters_open(struct counters *counters, const struct target *target,
		  const struct events *events, pid_t command, const struct event_sink *sink,
		  struct error *error)
{
	const struct options *options = target->options;
	if (!options->counted.events.count)
		return 0;
	*counters = (struct counters){
		.plan = {.list = &options->counted,
			 .facts = &events->plan->facts,
			 .core_types = options->catalog.core_types,
			 .first_id = (uint32_t)events->plan->sources.count},
		.placement = {.plan = &counters->plan,
			      .target = target,
			      .rings = events->rings,
			      .command = command},
		.capture = events->capture,
		.sink = sink,
		.interval = options->interval,
		.warming_up = options->delay > 0,
		.by_cpu = options->cpu_text || options_target_is_wide(options),
	};
	if (counter_plan_make(&counters->plan) ||
	    vector_resize(&counters->deltas, counters->plan.sources.count))
		return error_no_memory(error);
	TRY(declare(counters, error));
	if (!counters->plan.groups.count && !options->sampled.events.count && options->no_sched)
		return error_set(error, ENODATA,
				 "nothing to record: none of the counters works here");
	TRY(placement_open(&counters->placement, error));
	if (counters->placement.was_refused)
		TRY(note_announce(counters->capture, error, "%s",
				  counters->placement.refusal.message));
	if (!counters->placement.may_miss_threads)
		return 0;
	return note_announce(
		counters->capture, error,
		"the counters may lack threads that started while attaching; count its cgroup with -G");
}

void counters_begin(struct counters *counters, uint64_t start)
{
	/*
	 * A thread that is born during the first pass may inherit counters that are still disabled.
	 * The second pass enables its copies.
	 */
	for (int pass = 0; pass < 2; pass++)
		vector_for_each(set, &counters->placement.sets)
			counter_set_enable(set);
	counters->since = start;
	counters->due = counters->warming_up ? start : start + counters->interval;
}

uint64_t counters_deadline(const struct counters *counters)
{
	return counters->interval ? counters->due : CLOCK_NEVER;
}

static uint32_t cpu_of(const struct counters *counters, const struct counter_set *set)
{
	return counters->by_cpu ? (uint32_t)set->cpu : EVENT_NO_CPU;
}

static int send_deltas(struct counters *counters, uint32_t cpu, uint64_t now, struct error *error)
{
	for (size_t i = 0; i < counters->deltas.count; i++) {
		struct counter_delta delta = counters->deltas.items[i];
		counters->deltas.items[i] = (struct counter_delta){0};
		struct event event = {
			.type = EVENT_COUNTER,
			.cpu = cpu,
			.time = now,
			.counter = {.source = counters->plan.sources.items[i].id,
				    .since = counters->since,
				    .value = delta.value,
				    .enabled = MAX(delta.enabled, delta.running),
				    .running = delta.running},
		};
		if (delta.read && !counters->warming_up)
			TRY(event_send(counters->sink, &event, error));
	}
	return 0;
}

static int take_readings(struct counters *counters, uint64_t now, struct error *error)
{
	counters->all_read = true;
	vector_for_each(set, &counters->placement.sets) {
		counters->all_read &= counter_set_read(set, counters->deltas.items);
		uint32_t cpu = cpu_of(counters, set);
		if (set == vector_last(&counters->placement.sets) ||
		    cpu_of(counters, set + 1) != cpu)
			TRY(send_deltas(counters, cpu, now, error));
	}
	counters->since = now;
	return 0;
}

static int reopen_cpus(struct counters *counters, struct error *error)
{
	vector_for_each(set, &counters->placement.sets) {
		int result = counter_set_is_stale(set)
				     ? placement_reopen(&counters->placement, set, error)
				     : -ENODEV;
		if (result == -ENODEV)
			continue;
		TRY(result);
		counter_set_enable(set);
		TRY(note_announce(
			counters->capture, error,
			"CPU %d came online, and its counters lack up to one interval from then",
			set->cpu));
	}
	return 0;
}

int counters_poll(struct counters *counters, uint64_t now, bool stalled, bool *sent,
		  struct error *error)
{
	*sent = false;
	if (now < counters_deadline(counters))
		return 0;
	counters->due += ((now - counters->due) / counters->interval + 1) * counters->interval;
	if (stalled)
		return 0;
	TRY(take_readings(counters, now, error));
	TRY(reopen_cpus(counters, error));
	*sent = !counters->warming_up;
	counters->warming_up = false;
	return 0;
}

int counters_flush(struct counters *counters, uint64_t now, struct error *error)
{
	if (now > counters->since)
		TRY(take_readings(counters, now, error));
	return 0;
}

int counters_finish(struct counters *counters, uint64_t now, struct error *error)
{
	TRY(take_readings(counters, now, error));
	if (counters->all_read)
		return 0;
	return note_announce(counters->capture, error,
			     "some counters could not be read at the end, so their totals are low");
}

void counters_deinit(struct counters *counters)
{
	placement_deinit(&counters->placement);
	counter_plan_deinit(&counters->plan);
	vector_deinit(&counters->deltas);
	*counters = (struct counters){0};
}
