#include "lib/import/text/script_threads.h"

#include "base/units.h"

static struct script_thread *find_thread(const struct script_threads *threads, uint32_t tid)
{
	const uint32_t *id = id_map_find(&threads->ids, tid);
	struct script_thread *thread = id ? &threads->all.items[*id] : NULL;
	return thread && thread->state != THREAD_GONE ? thread : NULL;
}

static int announce(struct script_threads *threads, const struct script_heading *heading,
		    struct error *error)
{
	uint32_t comm;
	TRY(string_pool_add(&threads->comms, heading->comm.at, heading->comm.size, &comm));
	struct script_thread *thread = find_thread(threads, heading->tid);
	if (thread)
		thread->last_seen = heading->time;
	if (thread && thread->comm == comm)
		return 0;
	struct event event = {
		EVENT_TASK, heading->tid, heading->cpu, heading->time,
		.task = {.reason = thread ? TASK_RENAMED : TASK_PRESENT, .pid = heading->pid}};
	if (!thread) {
		if (!id_map_find(&threads->ids, heading->tid)) {
			TRY(vector_resize(&threads->all, threads->all.count + 1));
			TRY(id_map_set(&threads->ids, heading->tid,
				       (uint32_t)threads->all.count - 1));
		}
		thread = &threads->all.items[*id_map_find(&threads->ids, heading->tid)];
		*thread = (struct script_thread){.tid = heading->tid, .state = THREAD_SEEN};
	}
	thread->comm = comm;

	struct buffer *name = &threads->emitter->text;
	buffer_clear(name);
	for (size_t i = 0; i < heading->comm.size; i++)
		buffer_add_u8(name,
			      heading->comm.at[i] == ' ' ? '_' : (uint8_t)heading->comm.at[i]);
	/* An empty name would leave the thread its old one, or call it the idle task. */
	event.task.comm = heading->comm.size ? buffer_text(name) : "[unknown]";
	TRY(buffer_status(name));
	return event_send(threads->emitter->sink, &event, error);
}

/* A task in either spelling: "KEYcomm=NAME KEYpid=ID ..." or "NAME:ID [PRIORITY] ...". */
static bool read_task(struct span text, const char *comm_key, const char *pid_key,
		      struct span *comm, uint32_t *tid)
{
	uint64_t number;
	const char *end = span_find_last(text, pid_key), *digits;
	if (end && span_take(&text, comm_key) && end >= text.at) {
		digits = end + strlen(pid_key);
	} else {
		end = span_find_last(text, " [");
		end = end ? span_find_last(span_before(text, end), ":") : NULL;
		if (!end)
			return false;
		digits = end + 1;
	}
	*comm = span_before(text, end);
	text = span_after(text, digits);
	if (!span_take_number(&text, &number) || number > INT32_MAX)
		return false;
	*tid = (uint32_t)number;
	return true;
}

static enum task_state read_state(struct span before_arrow)
{
	struct span state = span_after_last(before_arrow, ' ');
	span_take(&state, "prev_state=");
	if (span_starts(state, "R") || span_is(state, "0"))
		return TASK_RUNNABLE;
	if (span_is(state, "S") || span_is(state, "I") || span_is(state, "D|N") ||
	    span_is(state, "1"))
		return TASK_SLEEPING;
	if (span_starts(state, "D") || span_is(state, "2"))
		return TASK_UNINTERRUPTIBLE;
	if (span_starts(state, "T") || span_starts(state, "t"))
		return TASK_STOPPED;
	return span_is(state, "X") || span_is(state, "Z") || span_is(state, "x") ? TASK_UNKNOWN
										 : TASK_BLOCKED;
}

static int read_switch(struct script_threads *threads, struct script_heading *heading,
		       struct script_action *action)
{
	const char *arrow = span_find(heading->rest, " ==> ");
	struct span comm, next_comm;
	uint32_t tid;
	if (!arrow ||
	    !read_task(span_before(heading->rest, arrow), "prev_comm=", " prev_pid=", &comm,
		       &tid) ||
	    !read_task(span_after(heading->rest, arrow + strlen(" ==> ")),
		       "next_comm=", " next_pid=", &next_comm, &action->other))
		return 0;
	action->kind = ACTION_SWITCH;
	action->state = read_state(span_before(heading->rest, arrow));
	if (heading->tid)
		return heading->tid == tid ? 0 : id_map_set(&threads->own_tids, tid, heading->tid);
	/* The heading of an exiting task has no id or name, so those of the tracepoint are used. */
	const uint32_t *own = id_map_find(&threads->own_tids, tid);
	heading->tid = own ? *own : tid;
	if (tid)
		heading->comm = comm;
	return 0;
}

int script_threads_meet(struct script_threads *threads, struct script_heading *heading,
			struct script_action *action, struct error *error)
{
	struct span comm;
	*action = (struct script_action){0};
	if (heading->has_time && span_starts(heading->event, "sched:")) {
		if (span_starts(heading->event, "sched:sched_switch"))
			TRY(read_switch(threads, heading, action));
		if ((span_is(heading->event, "sched:sched_waking") ||
		     span_is(heading->event, "sched:sched_wakeup")) &&
		    read_task(heading->rest, "comm=", " pid=", &comm, &action->other))
			action->kind = ACTION_WAKE;
		const uint32_t *own = id_map_find(&threads->own_tids, action->other);
		action->other = own ? *own : action->other;
	}
	return announce(threads, heading, error);
}

static int change_state(struct script_threads *threads, const struct event *event,
			struct error *error)
{
	struct script_thread *thread = event->tid ? find_thread(threads, event->tid) : NULL;
	if (!thread || (event->type == EVENT_SWITCH_IN && thread->state == THREAD_ON_CPU))
		return 0;
	bool was_waiting = thread->state == THREAD_OFF_CPU;
	threads->waits += event->type == EVENT_SWITCH_OUT;
	threads->ended_waits += was_waiting && event->type == EVENT_SWITCH_IN;
	threads->missed_ends += was_waiting && event->type != EVENT_SWITCH_IN;
	thread->since = event->time;
	thread->state = event->type == EVENT_SWITCH_OUT	 ? THREAD_OFF_CPU
			: event->type == EVENT_SWITCH_IN ? THREAD_ON_CPU
							 : THREAD_GONE;
	return event_send(threads->emitter->sink, event, error);
}

int script_threads_act(struct script_threads *threads, struct event event,
		       const struct script_action *action, const struct event_wake *waker,
		       struct error *error)
{
	if (action->kind == ACTION_WAKE) {
		event = (struct event){EVENT_WAKE, action->other, event.cpu, event.time,
				       .wake = *waker};
		return event.tid && find_thread(threads, event.tid)
			       ? event_send(threads->emitter->sink, &event, error)
			       : 0;
	}
	event.type = action->state == TASK_UNKNOWN ? EVENT_EXIT : EVENT_SWITCH_OUT;
	event.wait = (struct event_wait){action->state, WAIT_AT_SWITCH, waker->stack};
	TRY(change_state(threads, &event, error));
	event.type = EVENT_SWITCH_IN;
	event.tid = action->other;
	return change_state(threads, &event, error);
}

static int take_loss(struct script_threads *threads, const struct script_heading *heading,
		     struct error *error)
{
	struct event event = {EVENT_LOSS, 0, heading->cpu, heading->time,
			      .loss = {.kind = threads->waits ? LOSS_TIMING : LOSS_STACKS,
				       .since = heading->time,
				       .until = heading->time}};
	struct span rest = heading->rest;
	event.loss.lower_bound =
		!span_take(&rest, "lost ") || !span_take_number(&rest, &event.loss.count);
	return event_send(threads->emitter->sink, &event, error);
}

int script_threads_take_record(struct script_threads *threads, struct script_heading *heading,
			       struct error *error)
{
	struct event event = {EVENT_EXIT, heading->tid, heading->cpu, heading->time, .wait = {0}};
	if (span_starts(heading->event, "PERF_RECORD_LOST"))
		return take_loss(threads, heading, error);
	threads->has_all_exits |= span_starts(heading->event, "PERF_RECORD_EXIT") ||
				  span_starts(heading->event, "PERF_RECORD_SWITCH_CPU_WIDE");
	if (span_starts(heading->event, "PERF_RECORD_EXIT") && threads->has_records)
		return change_state(threads, &event, error);
	if (!span_starts(heading->event, "PERF_RECORD_SWITCH") || !heading->tid)
		return 0;
	bool out = span_starts(heading->rest, "OUT");
	const struct script_thread *thread = find_thread(threads, heading->tid);
	threads->has_records = true;
	/* The sched_switch tracepoint may already have reported this switch, or the exit. */
	if (out &&
	    (thread ? thread->state == THREAD_OFF_CPU : !!id_map_find(&threads->ids, heading->tid)))
		return 0;
	TRY(announce(threads, heading, error));
	event.type = out ? EVENT_SWITCH_OUT : EVENT_SWITCH_IN;
	event.wait.state = span_starts(heading->rest, "OUT preempt") ? TASK_RUNNABLE : TASK_BLOCKED;
	return change_state(threads, &event, error);
}

/* Ends each thread that was left in `state` at the last moment that the text proves. */
static int end_threads(struct script_threads *threads, enum script_state state, struct error *error)
{
	vector_for_each(thread, &threads->all) {
		struct event end = {.type = EVENT_EXIT,
				    .tid = thread->tid,
				    .cpu = EVENT_NO_CPU,
				    .time = thread->since};
		if (state == THREAD_ON_CPU)
			end.time = MAX(end.time, thread->last_seen);
		if (thread->state == state)
			TRY(change_state(threads, &end, error));
	}
	return 0;
}

int script_threads_finish(struct script_threads *threads, struct error *error)
{
	/*
	 * When perf follows a program, a thread's events are closed before its last switch. Unless
	 * it is ended here, it would seem to run until the end of the text.
	 */
	if (threads->has_records)
		return threads->has_all_exits ? 0 : end_threads(threads, THREAD_ON_CPU, error);
	if (!threads->waits || (threads->ended_waits && !threads->missed_ends))
		return 0;
	/* Since switch-ins are missing, a wait that looks open may have ended long before. */
	TRY(end_threads(threads, THREAD_OFF_CPU, error));
	return event_send_note(
		threads->emitter->sink, error,
		"%s of %s waits have no switch-in to end them, and are left out; record them with: "
		"perf record -g -e sched:sched_switch --switch-events -- CMD && perf script --show-switch-events",
		units_count(threads->missed_ends).text, units_count(threads->waits).text);
}

void script_threads_deinit(struct script_threads *threads)
{
	string_pool_deinit(&threads->comms);
	id_map_deinit(&threads->ids);
	id_map_deinit(&threads->own_tids);
	vector_deinit(&threads->all);
}
