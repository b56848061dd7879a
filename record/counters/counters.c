#include "record/counters/counters.h"

#include "record/clock.h"

static int declare(struct counters *counters, struct error *error)
{
	vector_for_each(source, &counters->selection.sources)
		TRY(capture_declare(counters->capture,
				    &(struct event){.type = EVENT_SOURCE, .source = *source},
				    error));
	return notes_announce(&counters->selection.notes, counters->capture, error);
}

int counters_open(struct counters *counters, const struct target *target,
		  const struct events *events, pid_t command, const struct event_sink *sink,
		  struct error *error)
{
	const struct options *options = target->options;
	if (!options->counted.events.count)
		return 0;
	*counters = (struct counters){
		.selection = {.list = &options->counted,
			      .facts = &events->plan->facts,
			      .core_types = options->catalog.core_types,
			      .first_id = (uint32_t)events->plan->sources.count},
		.stations = {.selection = &counters->selection,
			     .target = target,
			     .rings = events->rings,
			     .command = command},
		.capture = events->capture,
		.sink = sink,
		.interval = options->interval,
		.warming_up = options->delay > 0,
		.by_cpu = options->cpu_text || !options_follow_tasks(options),
	};
	if (selection_make(&counters->selection) ||
	    vector_resize(&counters->movements, counters->selection.sources.count))
		return error_no_memory(error);
	TRY(declare(counters, error));
	if (!counters->selection.groups.count && !options->sampled.events.count && !options->sched)
		return error_set(error, ENODATA,
				 "nothing to record: none of the counters works here");
	TRY(stations_open(&counters->stations, error));
	if (counters->stations.was_refused)
		TRY(note_announce(counters->capture, error, "%s",
				  counters->stations.refusal.message));
	if (!counters->stations.may_miss_threads)
		return 0;
	return note_announce(
		counters->capture, error,
		"the counters may lack threads that started while attaching; count its cgroup with -G");
}

void counters_begin(struct counters *counters, uint64_t start)
{
	/* A thread that is born during the first pass may copy its counters while they are
	 * disabled. */
	for (int pass = 0; pass < 2; pass++)
		vector_for_each(station, &counters->stations.all)
			station_enable(station);
	counters->since = start;
	counters->due = counters->warming_up ? start : start + counters->interval;
}

uint64_t counters_deadline(const struct counters *counters)
{
	return counters->interval ? counters->due : CLOCK_NEVER;
}

static uint32_t cpu_of(const struct counters *counters, const struct station *station)
{
	return counters->by_cpu ? (uint32_t)station->cpu : EVENT_NO_CPU;
}

static int send_movements(struct counters *counters, uint32_t cpu, uint64_t now,
			  struct error *error)
{
	for (size_t i = 0; i < counters->movements.count; i++) {
		struct movement movement = counters->movements.items[i];
		counters->movements.items[i] = (struct movement){0};
		struct event event = {
			.type = EVENT_COUNTER,
			.cpu = cpu,
			.time = now,
			.counter = {.source = counters->selection.sources.items[i].id,
				    .since = counters->since,
				    .value = movement.value,
				    .enabled = MAX(movement.enabled, movement.running),
				    .running = movement.running},
		};
		if (movement.read && !counters->warming_up)
			TRY(event_send(counters->sink, &event, error));
	}
	return 0;
}

static int take_readings(struct counters *counters, uint64_t now, struct error *error)
{
	counters->all_read = true;
	vector_for_each(station, &counters->stations.all) {
		counters->all_read &= station_read(station, counters->movements.items);
		uint32_t cpu = cpu_of(counters, station);
		if (station == vector_last(&counters->stations.all) ||
		    cpu_of(counters, station + 1) != cpu)
			TRY(send_movements(counters, cpu, now, error));
	}
	counters->since = now;
	return 0;
}

static int revive_cpus(struct counters *counters, struct error *error)
{
	vector_for_each(station, &counters->stations.all) {
		int result = station_is_dead(station)
				     ? stations_reopen(&counters->stations, station, error)
				     : -ENODEV;
		if (result == -ENODEV)
			continue;
		TRY(result);
		station_enable(station);
		TRY(note_announce(
			counters->capture, error,
			"CPU %d came online, and its counters lack up to one interval from then",
			station->cpu));
	}
	return 0;
}

int counters_tend(struct counters *counters, uint64_t now, bool stalled, bool *sent,
		  struct error *error)
{
	*sent = false;
	if (now < counters_deadline(counters))
		return 0;
	counters->due += ((now - counters->due) / counters->interval + 1) * counters->interval;
	if (stalled)
		return 0;
	TRY(take_readings(counters, now, error));
	TRY(revive_cpus(counters, error));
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
	stations_deinit(&counters->stations);
	selection_deinit(&counters->selection);
	vector_deinit(&counters->movements);
	*counters = (struct counters){0};
}
