/*
 * Writes the Trace Event JSON that Perfetto and chrome://tracing read. Each thread has a track with
 * a slice for each state and an instant for each sample. Wake-ups are arrows between tracks, and
 * each counter has a track of its own. The "ph" (phase) of an event is its type: "M" for metadata,
 * "X" for a slice, "i" for an instant, "s" and "f" for the two ends of an arrow, and "C" for a
 * counter.
 */
#include "report/analysis/counter_tally.h"
#include "report/formats/output_format.h"
#include "report/views/parts.h"
#include "report/views/wait_rows.h"

/* Times are in microseconds. Fifteen digits keep every nanosecond for eleven days. */
#define DUMP_FLAGS (JSON_COMPACT | JSON_REAL_PRECISION(15))

enum {
	COUNTERS_PID = 0
};

struct track {
	uint64_t running_until; /* the end of its last "running" slice */
	bool named;
};

struct trace {
	const struct report *report;
	FILE *out;
	struct site_finder finder;
	VECTOR(struct track) tracks; /* by thread */
	struct id_map named_pids;
	uint64_t events;
	uint64_t arrows;
};

static void trace_deinit(struct trace *trace)
{
	site_finder_deinit(&trace->finder);
	vector_deinit(&trace->tracks);
	id_map_deinit(&trace->named_pids);
}

/*
 * Writes an event and releases it. The document is opened by its first event, so nothing is written
 * for an empty trace.
 */
static int emit(struct trace *trace, json_t *made)
{
	AUTO_VALUE json_t *event = made;
	AUTO_FREE char *text = event ? json_dumps(event, DUMP_FLAGS) : NULL;
	if (!text)
		return -ENOMEM;
	(void)fprintf(trace->out, "%s\n%s", trace->events++ ? "," : "{\"traceEvents\":[", text);
	return 0;
}

static double microseconds(uint64_t ns)
{
	return (double)ns / NS_PER_US;
}

static double timestamp(const struct trace *trace, uint64_t time)
{
	return microseconds(time - MIN(time, trace->report->recording.origin));
}

/* Imported text may not give a thread's process. Such a thread is shown as its own process. */
static uint32_t pid_of(const struct profile_thread *thread)
{
	return thread->pid ? thread->pid : thread->tid;
}

static int emit_name(struct trace *trace, const char *what, uint32_t pid, uint32_t tid,
		     const char *name)
{
	return emit(trace, json_pack("{ss ss so so s{so}}", "ph", "M", "name", what, "pid",
				     value_count(pid), "tid", value_count(tid), "args", "name",
				     value_text(*name ? name : "-")));
}

/* A process is named after its main thread, or else after the first of its threads to appear. */
static int name_track(struct trace *trace, const struct profile_thread *thread)
{
	uint32_t pid = pid_of(thread);
	if (!id_map_find(&trace->named_pids, pid) || thread->tid == pid)
		TRY(emit_name(trace, "process_name", pid, thread->tid, thread->comm));
	TRY(id_map_set(&trace->named_pids, pid, 1));
	return emit_name(trace, "thread_name", pid, thread->tid, thread->comm);
}

/* Adds the thread and the time to `fields`, writes that event, and releases it. */
static int emit_on_thread(struct trace *trace, uint32_t thread, uint64_t time, json_t *fields)
{
	AUTO_VALUE json_t *own = fields;
	const struct profile_thread *is = &trace->report->profile.threads.items[thread];
	if (!trace->tracks.items[thread].named)
		TRY(name_track(trace, is));
	trace->tracks.items[thread].named = true;
	return emit(trace,
		    value_join(TAKE(own),
			       json_pack("{so so sf}", "pid", value_count(pid_of(is)), "tid",
					 value_count(is->tid), "ts", timestamp(trace, time))));
}

static json_t *slice_details(struct trace *trace, const struct sched_interval *interval)
{
	AUTO_VALUE json_t *details = json_pack(
		"{so}", "cpu", value_measured(interval->cpu != EVENT_NO_CPU, interval->cpu));
	if (!sched_is_wait(interval->state))
		return TAKE(details);
	struct site site;
	if (site_of_wait(&trace->finder, interval->state, interval->stack, &site) < 0 ||
	    value_set(details, "cause", json_string(cause_name(site.cause))) < 0 ||
	    value_set(details, "where", wait_rows_where_of_stack(&trace->finder, interval->stack)) <
		    0)
		return NULL;
	if (interval->waker.kind == SCHED_WAKER_UNSEEN)
		return TAKE(details);
	return value_join(
		TAKE(details),
		json_pack("{so}", "waker", wait_rows_waker(&trace->finder, &interval->waker)));
}

/*
 * Draws an arrow from the waker to the thread that it put in the run queue. A viewer needs each end
 * to lie inside a slice, so the waker must be running, and the wait must last long enough to hold
 * the arrow's head one nanosecond in.
 */
static int emit_arrow(struct trace *trace, const struct sched_interval *queued)
{
	uint32_t waker = queued->waker.thread;
	if (queued->waker.kind != SCHED_WAKER_TASK || waker == SCHED_NO_THREAD ||
	    trace->tracks.items[waker].running_until <= queued->start ||
	    queued->end - queued->start < 2)
		return 0;
	json_int_t id = (json_int_t)++trace->arrows;
	TRY(emit_on_thread(
		trace, waker, queued->start,
		json_pack("{ss ss ss sI}", "ph", "s", "cat", "wake", "name", "wake", "id", id)));
	return emit_on_thread(trace, queued->thread, queued->start + 1,
			      json_pack("{ss ss ss sI ss}", "ph", "f", "cat", "wake", "name",
					"wake", "id", id, "bp", "e"));
}

static int emit_interval(struct trace *trace, const struct sched_interval *interval)
{
	if (interval->end == interval->start)
		return 0;
	if (interval->state == TASK_RUNNING)
		trace->tracks.items[interval->thread].running_until = interval->end;
	TRY(emit_on_thread(trace, interval->thread, interval->start,
			   json_pack("{ss ss ss sf so}", "ph", "X", "cat", "state", "name",
				     task_state_name(interval->state), "dur",
				     microseconds(interval->end - interval->start), "args",
				     slice_details(trace, interval))));
	return interval->cause == SCHED_WOKEN ? emit_arrow(trace, interval) : 0;
}

static int emit_sample(struct trace *trace, const struct replay_sample *sample)
{
	const struct profile *profile = &trace->report->profile;
	const struct event_source *source = &profile->sources.items[sample->source].is;
	if (source->flags & SOURCE_UNTIMED)
		return 0;
	const char *name =
		sample->stack ? profile_leaf_label(profile, sample->stack)->name : PROFILE_NO_STACK;
	json_t *args = json_pack("{so}", "event", value_text(source->name));
	/* A sample that stands for more or less than the usual says for how much. */
	if (source->unit != UNIT_UNKNOWN && sample->period != source->period)
		args = value_join(args, json_pack("{so}", "period", value_count(sample->period)));
	return emit_on_thread(trace, sample->thread, sample->time,
			      json_pack("{ss ss ss so so}", "ph", "i", "s", "t", "cat", "sample",
					"name", value_text(*name ? name : "-"), "args", args));
}

/*
 * A viewer shows each value of a counter until the next one. So the rate over an interval is given
 * the time at which that interval starts.
 */
static int emit_reading(struct trace *trace, const struct profile_reading *reading)
{
	struct counter_sum sum = counter_sum_of(&reading->counter);
	if (!counter_sum_ran(&sum) || reading->time <= reading->counter.since)
		return 0;
	if (!id_map_find(&trace->named_pids, COUNTERS_PID))
		TRY(emit_name(trace, "process_name", COUNTERS_PID, 0, "counters"));
	TRY(id_map_set(&trace->named_pids, COUNTERS_PID, 1));
	CLEANUP(buffer_deinit) struct buffer name = {0};
	buffer_printf(&name, "%s",
		      trace->report->profile.sources.items[reading->counter.source].is.name);
	if (reading->cpu != EVENT_NO_CPU)
		buffer_printf(&name, " on CPU %u", reading->cpu);
	return emit(
		trace,
		json_pack("{ss ss so si si sf s{sf}}", "ph", "C", "cat", "counter", "name",
			  value_from_buffer(&name), "pid", COUNTERS_PID, "tid", 0, "ts",
			  timestamp(trace, reading->counter.since), "args", "per second",
			  sum.value * NS_PER_S / (double)(reading->time - reading->counter.since)));
}

static int write_ending(const struct report *report, FILE *out)
{
	AUTO_VALUE json_t *about =
		json_pack("{so so}", "subject", value_text(report_subject(report)), "warnings",
			  parts_warnings(&report->warnings));
	AUTO_FREE char *text = about ? json_dumps(about, DUMP_FLAGS) : NULL;
	if (!text)
		return -ENOMEM;
	(void)fprintf(out, "\n],\"displayTimeUnit\":\"ms\",\"otherData\":%s}\n", text);
	return 0;
}

static int write_trace(struct report *report, FILE *out, struct error *error)
{
	const struct profile *profile = &report->profile;
	if (report->options->shared.weight_given)
		TRY(profile_require(profile, &report->options->shared.query, error));
	CLEANUP(trace_deinit)
	struct trace trace = {.report = report, .out = out, .finder.profile = profile};
	TRY(vector_resize(&trace.tracks, profile->threads.count));
	struct timeline_walk *walk = &report->walk;
	TRY(report_walk_timeline(report, error));
	while (timeline_walk_next(walk))
		TRY(walk->sample ? emit_sample(&trace, walk->sample)
				 : emit_interval(&trace, walk->interval));
	/* Counters belong to the whole target, and would mislead beside some of its threads. */
	if (!selection_is_by_task(profile->selection))
		vector_for_each(reading, &profile->readings)
			TRY(emit_reading(&trace, reading));
	if (trace.events)
		return write_ending(report, out);
	if (walk->samples.count || walk->intervals.count)
		return error_set(
			error, ENODATA,
			"these samples have no times, so there is no trace to write; try -o flame.svg");
	return profile_explain_no_events(profile, error);
}

const struct output_format output_format_trace = {
	.name = "trace",
	.ending = ".trace.json",
	.purpose = "Trace Event JSON for Perfetto: states, wake-ups and counters",
	.needs_timeline = true,
	.ignores = IGNORES_UNIT,
	.write = write_trace,
};
