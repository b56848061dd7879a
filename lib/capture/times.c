#include "lib/capture/times.h"

#include "base/units.h"

/*
 * Whatever a thread does after its last reading is lost when it exits. So the interval between
 * readings is its age divided by this, within the limits below.
 */
#define UNREAD_SHARE 16
#define INTERVAL_MIN (20 * NS_PER_MS)
#define INTERVAL_MAX (500 * NS_PER_MS)
/* A reading takes some 10 microseconds, so this keeps them to 2% of a CPU. */
#define INTERVAL_PER_THREAD (500 * NS_PER_US)
/* After this many misses in a row, only one young thread in so many is tried. */
#define MISSES_MAX 16

int times_note_activity(struct times *times, struct thread *thread)
{
	if (likely(thread->times.listed) || !times->probe->read_times)
		return 0;
	thread->times.listed = true;
	if (!thread->times.due && thread->now.state == TASK_RUNNABLE)
		thread->times.due = thread->born + INTERVAL_MIN;
	times->due = MIN(times->due, thread->times.due);
	return vector_append(&times->active, thread->task.tid);
}

int times_restart(struct times *times, const struct proc_tasks *tasks)
{
	vector_for_each(task, &tasks->threads) {
		struct thread *thread = thread_of(*task);
		thread->times.read_at = 0;
		thread->times.due = 1;
		TRY(times_note_activity(times, thread));
	}
	times->due = 0;
	return 0;
}

int times_read(struct times *times, struct thread *thread, uint64_t time, struct error *error)
{
	const struct capture_probe *probe = times->probe;
	struct thread_times before = thread->times;
	struct capture_times totals;
	if (!probe->read_times || !times->sender->segments || time <= before.read_at ||
	    !probe->read_times(probe->context, thread->task.process->pid, thread->task.tid,
			       &totals))
		return 0;
	thread->times.totals = totals;
	thread->times.read_at = time;
	/*
	 * A first reading is only a baseline. So is one that fell, since the tid has been reused.
	 */
	if (!before.read_at || totals.running < before.totals.running ||
	    totals.queued < before.totals.queued)
		return 0;
	struct event event = {
		.type = EVENT_TASK_TIMES,
		.tid = thread->task.tid,
		.cpu = EVENT_NO_CPU,
		.time = time,
		.task_times = {before.read_at, totals.running - before.totals.running,
			       totals.queued - before.totals.queued},
	};
	return sender_send(times->sender, &event, error);
}

int times_read_last(struct times *times, struct thread *thread, uint64_t time, struct error *error)
{
	if (time - thread->born >= INTERVAL_MIN)
		return times_read(times, thread, time, error);
	if (++times->misses > MISSES_MAX && times->misses % MISSES_MAX)
		return 0;
	TRY(times_read(times, thread, time, error));
	if (thread->times.read_at == time)
		times->misses = 0;
	return 0;
}

static uint64_t interval_for(const struct thread *thread, uint64_t now, size_t active)
{
	uint64_t interval = now > thread->born ? (now - thread->born) / UNREAD_SHARE : 0;
	interval = MIN(MAX(interval, INTERVAL_MIN), INTERVAL_MAX);
	return MAX(interval, active * INTERVAL_PER_THREAD);
}

int times_poll(struct times *times, const struct proc_tasks *tasks, uint64_t now, bool all,
	       struct error *error)
{
	size_t active = times->active.count;
	uint64_t earliest = NEVER;
	for (size_t at = active; at-- > 0;) {
		uint32_t *tid = &times->active.items[at];
		struct thread *thread = thread_find(tasks, *tid);
		bool stays = thread && thread->life < THREAD_EXITING;
		if (stays && (all || thread->times.due <= now)) {
			TRY(times_read(times, thread, now, error));
			thread->times.due = now + interval_for(thread, now, active);
			/* A blocked thread's totals stand still until its next switch. */
			stays = thread->times.listed = thread->now.state < TASK_SLEEPING;
		}
		if (stays)
			earliest = MIN(earliest, thread->times.due);
		else
			*tid = times->active.items[--times->active.count];
	}
	/* Threads that fall due close together share one round. */
	times->due = MAX(earliest, now + INTERVAL_MIN / 2);
	return 0;
}
