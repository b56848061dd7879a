#include "lib/pack/copier.h"

#include "base/sorted.h"
#include "lib/pack/definer.h"
#include "lib/pack/processes.h"

struct known_thread {
	struct event task; /* its latest EVENT_TASK */
	bool alive;
	uint32_t fd;	   /* what its open wait is on, in the recording's `fds` */
	uint64_t named_in; /* for one that is left out: `sequence` when it was last named */
};

struct copier {
	struct copy_filter *filter;
	const struct event_sink *sink;
	struct replay_position at;
	struct definer definer;
	VECTOR(struct known_thread) threads;
	bool sample_is_kept; /* the filter wants the sample whose event comes next */
	uint64_t sequence;   /* of the copy's next segment */
	uint32_t sent_span;  /* that of the copy's latest segment */
	uint64_t reached;    /* the latest time in the copy */

	/* These are about the span that is being copied. */
	uint32_t span;
	struct id_map holders; /* the thread that has each tid */
	struct copied_processes processes;
	struct event segment;	    /* the latest that was read */
	bool open;		    /* the window has been reached */
	bool closed;		    /* and passed */
	VECTOR(struct event) early; /* facts from before the window, to be sent once it opens */
	size_t early_checked;	    /* so many of them are known not to be sources */
	uint64_t passed; /* the time of the window's latest event, even if it was left out */
};

static void copier_deinit(struct copier *copier)
{
	definer_deinit(&copier->definer);
	vector_deinit(&copier->threads);
	id_map_deinit(&copier->holders);
	vector_deinit(&copier->early);
	copied_processes_deinit(&copier->processes);
}

static int emit(struct copier *copier, struct event event, struct error *error)
{
	uint32_t *stack = event_stack_field(&event);
	if (stack)
		TRY(definer_define(&copier->definer, stack, error));
	if (event_is_timed(event.type))
		copier->reached = MAX(copier->reached, event.time);
	return event_send(copier->sink, &event, error);
}

/* Sends an EVENT_MARK or an EVENT_END, which have only a time. */
static int send_time(struct copier *copier, enum event_type type, uint64_t time,
		     struct error *error)
{
	return emit(copier, (struct event){.type = type, .cpu = EVENT_NO_CPU, .time = time}, error);
}

static int send_segment(struct copier *copier, uint64_t time, struct error *error)
{
	/* Each span has its own end, and its own clock, which may be behind the last one's. */
	if (copier->sequence && copier->sent_span != copier->span) {
		TRY(send_time(copier, EVENT_END, copier->reached, error));
		copier->reached = 0;
	}
	copier->sent_span = copier->span;
	struct event event = copier->segment;
	event.time = time;
	event.segment.sequence = copier->sequence++;
	definer_restart(&copier->definer);
	return emit(copier, event, error);
}

/*
 * Sends the command line of a kept thread's process, unless the copy has it. The thread that it was
 * read through may be left out, or it may have been read before the window.
 */
static int send_command_line(struct copier *copier, uint32_t thread, uint64_t time,
			     struct error *error)
{
	const struct event *task = &copier->threads.items[thread].task;
	struct event event = {EVENT_ARGV, task->tid, EVENT_NO_CPU, time,
			      .argv.pid = task->task.pid};
	return copied_processes_take_unsent(&copier->processes, &event.argv)
		       ? emit(copier, event, error)
		       : 0;
}

/* Tells the copy what a thread that began before the window is doing when the window opens. */
static int send_present_thread(struct copier *copier, uint32_t thread, struct error *error)
{
	const struct copy_filter *filter = copier->filter;
	struct event event = copier->threads.items[thread].task;
	event.time = copier->at.window.from;
	event.task.reason = TASK_PRESENT;
	event.task.parent_tid = 0;
	const struct verdict *now = verdicts_find(&filter->verdicts, thread, event.time);
	event.task.now = now ? (struct event_wait){now->state, now->origin, now->stack}
			     : (struct event_wait){TASK_BLOCKED, WAIT_AT_SWITCH, STACK_FILTERED};
	bool is_hidden = sched_is_wait(event.task.now.state) &&
			 copy_filter_hide_wait(filter, thread, event.time, &event.task.now);
	TRY(emit(copier, event, error));
	uint32_t fd = copier->threads.items[thread].fd;
	if (fd && now && !is_hidden) {
		event.type = EVENT_WAIT_FD;
		event.wait_fd = recording_fds_get(&filter->profile->recording->fds, fd)->is;
		TRY(emit(copier, event, error));
	}
	return send_command_line(copier, thread, event.time, error);
}

/* Lists the living threads that the copy keeps, in order. It looks only at those of this span. */
static int list_present_threads(const struct copier *copier, id_list *present)
{
	id_map_for_each(holder, &copier->holders) {
		const struct known_thread *thread = &copier->threads.items[holder->value];
		if (thread->alive && thread->task.tid == holder->key &&
		    copy_filter_keeps_thread(copier->filter, holder->value))
			TRY(vector_append(present, holder->value));
	}
	vector_sort(present, sorted_compare_u32);
	return 0;
}

static int open_window(struct copier *copier, struct error *error)
{
	uint64_t from = copier->at.window.from;
	copier->open = true;
	copier->reached = copier->passed = 0;
	TRY(send_segment(copier, MAX(copier->segment.time, from), error));
	vector_for_each(event, &copier->early) {
		event->time = from;
		TRY(emit(copier, *event, error));
	}
	copier->early.count = copier->early_checked = 0;
	AUTO_VECTOR id_list present = {0};
	TRY(list_present_threads(copier, &present));
	vector_for_each(thread, &present)
		TRY(send_present_thread(copier, *thread, error));
	return 0;
}

/* A wait that outlasts the window may get its stack after the window, so that is sent now. */
static int close_window(struct copier *copier, struct error *error)
{
	const struct copy_filter *filter = copier->filter;
	struct event event = {
		.type = EVENT_WAIT_STACK, .cpu = EVENT_NO_CPU, .time = copier->at.window.to};
	copier->closed = true;
	AUTO_VECTOR id_list present = {0};
	TRY(list_present_threads(copier, &present));
	for (size_t i = 0; i < present.count; i++) {
		uint32_t thread = present.items[i];
		const struct verdict *last =
			verdicts_find(&filter->verdicts, thread, event.time - 1);
		if (!last || !last->stack)
			continue;
		event.tid = filter->profile->threads.items[thread].tid;
		event.wait = (struct event_wait){last->state, last->origin, last->stack};
		if (!copy_filter_hide_wait(filter, thread, event.time - 1, &event.wait))
			TRY(emit(copier, event, error));
	}
	return send_time(copier, EVENT_MARK, event.time, error);
}

static void begin_span(struct copier *copier)
{
	/* A gap in the segments' numbers keeps the spans apart in the copy too. */
	copier->sequence += copier->open;
	copier->span = copier->at.span;
	copier->open = copier->closed = false;
	copier->passed = 0;
	copier->early.count = copier->early_checked = 0;
	id_map_for_each(holder, &copier->holders)
		copier->threads.items[holder->value].alive = false;
	id_map_deinit(&copier->holders);
	copied_processes_deinit(&copier->processes);
}

static int follow_thread(struct copier *copier, const struct replay_event *item)
{
	const struct event *event = item->event;
	if (item->thread == SCHED_NO_THREAD)
		return 0;
	struct known_thread *thread = &copier->threads.items[item->thread];
	TRY(copied_processes_follow(&copier->processes, event));
	if (event->type == EVENT_WAIT_FD || event->type == EVENT_SWITCH_IN ||
	    event->type == EVENT_SWITCH_OUT)
		thread->fd = item->fd;
	if (event->type == EVENT_EXIT)
		thread->alive = false;
	if (event->type != EVENT_TASK)
		return 0;
	const uint32_t *holder = id_map_find(&copier->holders, event->tid);
	if (holder && *holder != item->thread)
		copier->threads.items[*holder].alive = false;
	thread->alive |= event->task.reason != TASK_OUTSIDE;
	thread->task = *event;
	thread->named_in = 0;
	return id_map_set(&copier->holders, event->tid, item->thread);
}

/* A thread that is left out is still named where it wakes one that is not. */
static int name_waker(struct copier *copier, const struct event *wake, struct error *error)
{
	const uint32_t *holder = id_map_find(&copier->holders, wake->wake.tid);
	if (!wake->wake.tid || !holder || copy_filter_keeps_thread(copier->filter, *holder))
		return 0;
	struct known_thread *waker = &copier->threads.items[*holder];
	if (waker->named_in == copier->sequence)
		return 0;
	waker->named_in = copier->sequence;
	struct event event = waker->task;
	event.time = wake->time;
	event.task = (struct event_task){
		.reason = TASK_OUTSIDE, .pid = event.task.pid, .comm = event.task.comm};
	return emit(copier, event, error);
}

static int copy_wake(struct copier *copier, uint32_t thread, struct event event,
		     struct error *error)
{
	copy_filter_hide_waker(copier->filter, thread, event.time, &event.wake);
	TRY(name_waker(copier, &event, error));
	return emit(copier, event, error);
}

/* A fork cannot carry a stack, so hiding the new thread's first wait takes an extra event. */
static int copy_fork(struct copier *copier, uint32_t thread, struct event event,
		     struct error *error)
{
	TRY(emit(copier, event, error));
	event.type = EVENT_WAIT_STACK;
	event.wait = (struct event_wait){.state = TASK_RUNNABLE};
	if (!copier->filter->profile->recording->has_switches ||
	    !copy_filter_hide_wait(copier->filter, thread, event.time, &event.wait))
		return 0;
	return emit(copier, event, error);
}

static int copy_thread_event(struct copier *copier, const struct replay_event *item,
			     struct error *error)
{
	struct copy_filter *filter = copier->filter;
	struct event event = *item->event;
	/* Other events, such as a reading of the thread's times, may run ahead of its switches. */
	if (event.type == EVENT_SWITCH_IN || event.type == EVENT_SWITCH_OUT ||
	    event.type == EVENT_EXIT)
		verdicts_forget(&filter->verdicts, item->thread,
				event.type == EVENT_EXIT ? UINT64_MAX : event.time);
	if (!copy_filter_keeps_thread(filter, item->thread))
		return 0;
	if (event.type != EVENT_TASK)
		TRY(send_command_line(copier, item->thread, event.time, error));
	switch (event.type) {
	case EVENT_ARGV:
		return 0;
	case EVENT_WAIT_FD:
		if (copy_filter_hide_wait(filter, item->thread, event.time,
					  &(struct event_wait){0}))
			return 0;
		break;
	case EVENT_SAMPLE:
		if (!filter->keeps_all && !(item->selected && copier->sample_is_kept))
			event.sample.stack = STACK_FILTERED;
		break;
	case EVENT_SWITCH_OUT:
	case EVENT_WAIT_STACK:
		copy_filter_hide_wait(filter, item->thread, event.time, &event.wait);
		break;
	case EVENT_TASK:
		if (event.task.reason == TASK_FORKED)
			return copy_fork(copier, item->thread, event, error);
		if (event.task.reason == TASK_PRESENT && event.task.now.state != TASK_UNKNOWN)
			copy_filter_hide_wait(filter, item->thread, event.time, &event.task.now);
		break;
	case EVENT_WAKE:
		return copy_wake(copier, item->thread, event, error);
	case EVENT_TASK_TIMES:
		if (event.task_times.since < copier->at.window.from)
			return 0;
		break;
	default:
		break;
	}
	return emit(copier, event, error);
}

static int copy_in_window(struct copier *copier, const struct replay_event *item,
			  struct error *error)
{
	const struct cpu_list *cpus = &copier->filter->profile->selection->cpus;
	const struct event *event = item->event;
	if (item->thread != SCHED_NO_THREAD)
		return copy_thread_event(copier, item, error);
	if (event->type == EVENT_MARK || event->type == EVENT_END)
		return send_time(copier, EVENT_MARK, event->time, error);
	if (event->type == EVENT_COUNTER && (!cpus->cpus.count || cpu_list_has(cpus, event->cpu)))
		return emit(copier, *event, error);
	return 0;
}

/* Copies an event with no time, or a loss. These apply even if they come outside the window. */
static int copy_fact(struct copier *copier, struct event event, struct error *error)
{
	if (event.type == EVENT_LOSS) {
		if (event.loss.until < copier->at.window.from ||
		    event.loss.since > copier->at.window.to)
			return 0;
		event.time = MIN(event.time, copier->at.window.to);
	}
	if (!copier->open)
		return vector_append(&copier->early, event);
	return copier->closed && event.type == EVENT_SOURCE ? 0 : emit(copier, event, error);
}

/* Each segment defines its sources again, so those of a segment that was skipped are dropped. */
static void forget_early_sources(struct copier *copier)
{
	struct event *early = copier->early.items;
	for (size_t i = copier->early_checked; i < copier->early.count; i++)
		if (early[i].type != EVENT_SOURCE)
			early[copier->early_checked++] = early[i];
	copier->early.count = copier->early_checked;
}

static int take_event(void *context, const struct replay_event *item, struct error *error)
{
	struct copier *copier = context;
	const struct event *event = item->event;
	if (copier->at.span != copier->span) {
		if (copier->passed > copier->reached)
			TRY(send_time(copier, EVENT_MARK, copier->passed, error));
		begin_span(copier);
	}
	if (!event_is_timed(event->type) || event->type == EVENT_LOSS)
		return copy_fact(copier, *event, error);
	TRY(verdicts_advance(&copier->filter->verdicts, copier->span, event->time, error));
	bool is_segment = event->type == EVENT_SEGMENT;
	if (!copier->open && !is_segment && event->time < copier->at.window.from)
		return follow_thread(copier, item);
	if (!copier->open && !is_segment && copier->segment.time < copier->at.window.to)
		TRY(open_window(copier, error));
	if (copier->open && !copier->closed && event->time >= copier->at.window.to)
		TRY(close_window(copier, error));
	if (is_segment) {
		copier->segment = *event;
		forget_early_sources(copier);
	}
	if (!copier->open || copier->closed)
		return 0;
	copier->passed = MAX(copier->passed, event->time);
	TRY(follow_thread(copier, item));
	return is_segment ? send_segment(copier, event->time, error)
			  : copy_in_window(copier, item, error);
}

static int take_sample(void *context, const struct replay_sample *sample)
{
	struct copier *copier = context;
	copier->sample_is_kept = copy_filter_keeps_sample(copier->filter, sample);
	return 0;
}

int copier_run(struct copy_filter *filter, const struct line_texts *source,
	       const struct event_sink *sink, uint64_t *end, struct error *error)
{
	CLEANUP(copier_deinit)
	struct copier copier = {
		.filter = filter,
		.sink = sink,
		.definer = {.profile = filter->profile, .source = source, .table.sink = sink},
		.segment = {.type = EVENT_SEGMENT, .cpu = EVENT_NO_CPU},
	};
	TRY(vector_resize(&copier.threads, filter->profile->threads.count));
	const struct timeline_consumer consumer = {.context = &copier,
						   .sample = filter->keeps_all ? NULL : take_sample,
						   .event = take_event,
						   .position = &copier.at};
	TRY(timeline_replay(filter->profile, &consumer, error));
	*end = MAX(copier.reached, copier.passed);
	if (!copier.sequence)
		return error_set(error, ENODATA,
				 "nothing was recorded, so there is nothing to copy");
	return 0;
}
