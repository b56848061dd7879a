/*
 * Writes the Trace Event JSON that Perfetto and chrome://tracing read. Each thread has a track with
 * a slice for each state and an instant for each sample. Wake-ups are arrows between tracks, and
 * each counter has a track of its own. The "ph" (phase) of an event is its type: "M" for metadata,
 * "X" for a slice, "i" for an instant, "s" and "f" for the two ends of an arrow, and "C" for a
 * counter.
 *
 * Slices, instants and arrows come by the million, so they are put together as text (json_text.h).
 */
#include "report/analysis/counter_tally.h"
#include "report/formats/output_format.h"
#include "report/formats/trace/json_text.h"
#include "report/formats/trace/path_track.h"
#include "report/views/fd_rows.h"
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
	struct json_text text; /* of the event in hand */
	uint64_t events;
	uint64_t arrows;
};

static void trace_deinit(struct trace *trace)
{
	site_finder_deinit(&trace->finder);
	vector_deinit(&trace->tracks);
	id_map_deinit(&trace->named_pids);
	json_text_deinit(&trace->text);
}

/* The document is opened by its first event, so nothing is written for an empty trace. */
static int end_event(struct trace *trace)
{
	struct buffer *text = &trace->text.buffer;
	TRY(buffer_status(text));
	(void)fputs(trace->events++ ? ",\n" : "{\"traceEvents\":[\n", trace->out);
	(void)fwrite(text->bytes, 1, text->size, trace->out);
	buffer_clear(text);
	return 0;
}

/* Writes an event and releases it. */
static int emit(struct trace *trace, json_t *made)
{
	AUTO_VALUE json_t *event = made;
	AUTO_FREE char *text = event ? json_dumps(event, DUMP_FLAGS) : NULL;
	if (!text)
		return -ENOMEM;
	buffer_add_text(&trace->text.buffer, text);
	return end_event(trace);
}

static uint64_t since_origin(const struct trace *trace, uint64_t time)
{
	return time - MIN(time, trace->report->recording.origin);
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

/*
 * Call it before a thread's event. A process is named after its main thread, or else after the
 * first of its threads to appear.
 */
static int name_track(struct trace *trace, uint32_t index)
{
	const struct profile_thread *thread = &trace->report->profile.threads.items[index];
	uint32_t pid = pid_of(thread);
	if (trace->tracks.items[index].named)
		return 0;
	trace->tracks.items[index].named = true;
	if (!id_map_find(&trace->named_pids, pid) || thread->tid == pid)
		TRY(emit_name(trace, "process_name", pid, thread->tid, thread->comm));
	TRY(id_map_set(&trace->named_pids, pid, 1));
	return emit_name(trace, "thread_name", pid, thread->tid, thread->comm);
}

/* Adds the thread and the time to the event in hand, and writes it. */
static int end_on_thread(struct trace *trace, uint32_t thread, uint64_t time)
{
	const struct profile_thread *is = &trace->report->profile.threads.items[thread];
	json_text_count(&trace->text, ",\"pid\":", true, pid_of(is));
	json_text_count(&trace->text, ",\"tid\":", true, is->tid);
	json_text_thousandths(&trace->text, ",\"ts\":", since_origin(trace, time));
	json_text_add(&trace->text, "}");
	return end_event(trace);
}

static void add_where(struct trace *trace, uint32_t stack)
{
	json_text_add(&trace->text, ",\"where\":");
	if (!json_text_add_known(&trace->text, stack))
		json_text_add_new(&trace->text, stack,
				  wait_rows_where_of_stack(&trace->finder, stack));
}

/* It has the keys of wait_rows_waker(). */
static void add_waker(struct trace *trace, const struct sched_waker *waker)
{
	struct json_text *text = &trace->text;
	const struct profile_thread who = parts_waker_thread(&trace->report->profile, waker);
	json_text_string(text, ",\"waker\":{\"kind\":", parts_waker_kind(waker));
	json_text_count(text, ",\"pid\":", who.pid, who.pid);
	json_text_count(text, ",\"tid\":", who.tid, who.tid);
	json_text_string(text, ",\"comm\":", who.comm);
	add_where(trace, waker->stack);
	json_text_add(text, "}");
}

static void add_waited_on(struct trace *trace, uint32_t fd)
{
	uint32_t number = UINT32_MAX - fd; /* stacks take the numbers from 0 up */
	json_text_add(&trace->text, ",\"waited_on\":");
	if (!json_text_add_known(&trace->text, number))
		json_text_add_new(&trace->text, number,
				  fd_rows_describe(&trace->report->profile, fd));
}

static int add_wait(struct trace *trace, const struct sched_interval *wait)
{
	struct site site;
	TRY(site_of_wait(&trace->finder, wait->state, wait->stack, &site));
	json_text_string(&trace->text, ",\"cause\":", cause_name(site.cause));
	add_where(trace, wait->stack);
	if (wait->fd)
		add_waited_on(trace, wait->fd);
	if (wait->waker.kind != SCHED_WAKER_UNSEEN)
		add_waker(trace, &wait->waker);
	return 0;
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
	struct json_text *text = &trace->text;
	uint64_t id = ++trace->arrows;
	json_text_count(text, "{\"ph\":\"s\",\"cat\":\"wake\",\"name\":\"wake\",\"id\":", true, id);
	TRY(end_on_thread(trace, waker, queued->start));
	json_text_count(text, "{\"ph\":\"f\",\"cat\":\"wake\",\"name\":\"wake\",\"id\":", true, id);
	json_text_add(text, ",\"bp\":\"e\"");
	return end_on_thread(trace, queued->thread, queued->start + 1);
}

static int emit_interval(struct trace *trace, const struct sched_interval *interval)
{
	struct json_text *text = &trace->text;
	if (interval->state == TASK_RUNNING)
		trace->tracks.items[interval->thread].running_until = interval->end;
	TRY(name_track(trace, interval->thread));
	json_text_string(text, "{\"ph\":\"X\",\"cat\":\"state\",\"name\":",
			 task_state_name(interval->state));
	json_text_thousandths(text, ",\"dur\":", interval->end - interval->start);
	json_text_count(text, ",\"args\":{\"cpu\":", interval->cpu != EVENT_NO_CPU, interval->cpu);
	if (sched_is_wait(interval->state))
		TRY(add_wait(trace, interval));
	json_text_add(text, "}");
	TRY(end_on_thread(trace, interval->thread, interval->start));
	return interval->cause == SCHED_WOKEN ? emit_arrow(trace, interval) : 0;
}

static int emit_sample(struct trace *trace, const struct replay_sample *sample)
{
	struct json_text *text = &trace->text;
	const struct profile *profile = &trace->report->profile;
	const struct event_source *source = &profile->sources.items[sample->source].is;
	if (source->flags & SOURCE_UNTIMED)
		return 0;
	const char *name =
		sample->stack ? profile_leaf_label(profile, sample->stack)->name : PROFILE_NO_STACK;
	TRY(name_track(trace, sample->thread));
	json_text_string(
		text, "{\"ph\":\"i\",\"s\":\"t\",\"cat\":\"sample\",\"name\":", *name ? name : "-");
	json_text_string(text, ",\"args\":{\"event\":", source->name);
	/* A sample that stands for more or less than the usual says for how much. */
	if (source->unit != UNIT_UNKNOWN && sample->period != source->period)
		json_text_count(text, ",\"period\":", true, sample->period);
	json_text_add(text, "}");
	return end_on_thread(trace, sample->thread, sample->time);
}

static int take_event(void *trace, const struct timeline_event *event)
{
	return event->is_sample ? emit_sample(trace, &event->sample)
				: emit_interval(trace, &event->interval);
}

static int take_stay(void *context, const struct path_stay *stay)
{
	struct trace *trace = context;
	struct json_text *text = &trace->text;
	if (!id_map_find(&trace->named_pids, PATH_TRACK_PID)) {
		TRY(emit_name(trace, "process_name", PATH_TRACK_PID, PATH_TRACK_PID,
			      "critical path"));
		TRY(emit_name(trace, "thread_name", PATH_TRACK_PID, PATH_TRACK_PID,
			      "critical path"));
		TRY(id_map_set(&trace->named_pids, PATH_TRACK_PID, 1));
	}
	json_text_string(text, "{\"ph\":\"X\",\"cat\":\"critical_path\",\"name\":", stay->name);
	json_text_thousandths(text, ",\"dur\":", stay->end - stay->start);
	json_text_count(text, ",\"args\":{\"tid\":", true,
			trace->report->profile.threads.items[stay->thread].tid);
	if (stay->hand_off)
		json_text_string(text, ",\"hand_off\":", stay->hand_off);
	json_text_add(text, stay->guessed ? ",\"guessed\":true" : "");
	json_text_add(text, stay->has_unexplained_wait ? ",\"unexplained_wait\":true" : "");
	json_text_count(text, "},\"pid\":", true, PATH_TRACK_PID);
	json_text_count(text, ",\"tid\":", true, PATH_TRACK_PID);
	json_text_thousandths(text, ",\"ts\":", since_origin(trace, stay->start));
	json_text_add(text, "}");
	return end_event(trace);
}

/*
 * A viewer shows each value of a counter until the next one. So the rate over an interval is given
 * the time at which that interval starts.
 */
static int take_reading(void *context, const struct profile_reading *reading,
			struct error *error UNUSED)
{
	struct trace *trace = context;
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
			  (double)since_origin(trace, reading->counter.since) / NS_PER_US, "args",
			  "per second",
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
	TRY(report_prepare_walk(report, error));
	if (report->walk.count)
		TRY(path_track_run(report, take_stay, &trace, error));
	TRY(timeline_walk_run(&report->walk, take_event, &trace, error));
	/* Counters belong to the whole target, and would mislead beside some of its threads. */
	if (!selection_is_by_task(profile->selection))
		TRY(timeline_replay_readings(profile, take_reading, &trace, error));
	if (trace.events)
		return write_ending(report, out);
	if (report->walk.count)
		return error_set(
			error, ENODATA,
			"these samples have no times, so there is no trace to write; try -o flame.svg");
	return profile_explain_no_events(profile, error);
}

const struct output_format output_format_trace = {
	.name = "trace",
	.ending = ".trace.json",
	.purpose = "Trace Event JSON for Perfetto: states, wake-ups, the critical path",
	.needs_timeline = true,
	.ignores = IGNORES_UNIT,
	.write = write_trace,
};
