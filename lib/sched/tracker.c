#include "sched/tracker.h"

#include "base/units.h"
#include "event/info.h"
#include "lib/sched/tracked.h"

/*
 * A thread runs on for a moment after its exit is announced. An event that comes later than this
 * with its tid belongs to a new thread.
 */
#define DYING_TIME NS_PER_S

struct sched_tracker *sched_tracker_create(const struct sched_listener *listener)
{
	struct sched_tracker *tracker = calloc(1, sizeof(*tracker));
	if (tracker)
		tracker->listener = *listener;
	return tracker;
}

void sched_tracker_destroy(struct sched_tracker *tracker)
{
	if (!tracker)
		return;
	vector_deinit(&tracker->threads);
	id_map_deinit(&tracker->by_tid);
	loss_windows_deinit(&tracker->lost);
	free(tracker);
}

static int start_life(struct sched_tracker *tracker, const struct event *event,
		      struct tracked **result, struct error *error)
{
	struct tracked *tracked = tracked_find(tracker, event->tid);
	if (tracked) {
		TRY(tracked_replace(tracker, tracked, event->time, error));
	} else {
		TRY(vector_reserve(&tracker->threads, tracker->threads.count + 1));
		TRY(id_map_set(&tracker->by_tid, event->tid, (uint32_t)tracker->threads.count));
		tracked = &tracker->threads.items[tracker->threads.count++];
	}
	*tracked = (struct tracked){.tid = event->tid, .last_cpu = EVENT_NO_CPU};
	*result = tracked;
	TRY(tracker->listener.thread(tracker->listener.context, event, &tracked->open.thread,
				     error));
	if (event->type != EVENT_TASK || event->task.reason != TASK_OUTSIDE)
		tracked_watch(tracked, event);
	return 0;
}

static bool is_another_thread(const struct tracked *tracked, const struct event *event)
{
	if (event->type == EVENT_TASK) {
		const struct event_task *task = &event->task;
		if (task->reason == TASK_FORKED || (task->reason == TASK_EXECUTED && tracked->gone))
			return true;
		if (task->pid && tracked->pid && task->pid != tracked->pid)
			return true;
	}
	return tracked->gone && event->time > tracked->open.start &&
	       event->time - tracked->open.start > DYING_TIME;
}

/* A thread that calls exec takes over its leader's tid, and no exit is announced for its own. */
static int end_process(const struct sched_tracker *tracker, const struct event *event,
		       struct error *error)
{
	vector_for_each(tracked, &tracker->threads)
		if (tracked->watched && tracked->pid == event->task.pid)
			TRY(tracked_cut(tracker, tracked, event->time, error));
	return 0;
}

int sched_tracker_push(struct sched_tracker *tracker, const struct event *event, uint32_t *thread,
		       struct error *error)
{
	bool reveals_thread = false;
	*thread = SCHED_NO_THREAD;
	switch (event->type) {
	case EVENT_INFO:
		if (event->info.key && event->info.value &&
		    strcmp(event->info.key, INFO_SCHED) == 0)
			tracker->has_switches = strcmp(event->info.value, "off") != 0;
		return 0;
	case EVENT_LOSS:
		return loss_windows_add(&tracker->lost, event);
	case EVENT_SWITCH_OUT:
	case EVENT_SWITCH_IN:
		tracker->has_switches = reveals_thread = true;
		break;
	case EVENT_TASK:
	case EVENT_SAMPLE:
		reveals_thread = true;
		break;
	case EVENT_EXIT:
	case EVENT_WAIT_STACK:
	case EVENT_WAKE:
	case EVENT_TASK_TIMES:
	case EVENT_ARGV:
	case EVENT_WAIT_FD:
		break;
	default:
		return 0;
	}
	struct tracked *tracked = tracked_find(tracker, event->tid);
	if (reveals_thread && (!tracked || is_another_thread(tracked, event))) {
		if (tracked && event->type == EVENT_TASK && event->task.reason == TASK_EXECUTED)
			TRY(end_process(tracker, event, error));
		TRY(start_life(tracker, event, &tracked, error));
	}
	if (!tracked)
		return 0;
	*thread = tracked->open.thread;
	return tracked_take(tracker, tracked, event, error);
}

void sched_tracker_set_unwatched_cpus(struct sched_tracker *tracker, bool has_unwatched_cpus)
{
	tracker->has_unwatched_cpus = has_unwatched_cpus;
}

uint32_t sched_tracker_find(const struct sched_tracker *tracker, uint32_t tid)
{
	const struct tracked *tracked = tracked_find(tracker, tid);
	return tracked ? tracked->open.thread : SCHED_NO_THREAD;
}

void sched_tracker_set_fd(struct sched_tracker *tracker, const struct event *event, uint32_t fd)
{
	struct tracked *tracked = tracked_find(tracker, event->tid);
	if (tracked)
		tracked_set_fd(tracker, tracked, event->time, fd);
}

int sched_tracker_forget_ended(struct sched_tracker *tracker, uint64_t time)
{
	for (size_t at = tracker->threads.count; at-- > 0;) {
		struct tracked *tracked = &tracker->threads.items[at];
		if (tracked->watched || time - MIN(tracked->open.start, time) <= DYING_TIME)
			continue;
		TRY(id_map_set(&tracker->by_tid, vector_last(&tracker->threads)->tid,
			       (uint32_t)at));
		id_map_remove(&tracker->by_tid, tracked->tid);
		*tracked = tracker->threads.items[--tracker->threads.count];
	}
	return 0;
}

int sched_tracker_finish(struct sched_tracker *tracker, uint64_t time, struct error *error)
{
	vector_for_each(tracked, &tracker->threads)
		TRY(tracked_cut(tracker, tracked, time, error));
	tracker->threads.count = 0;
	id_map_clear(&tracker->by_tid);
	loss_windows_deinit(&tracker->lost);
	tracker->has_switches = tracker->has_unwatched_cpus = false;
	return 0;
}
