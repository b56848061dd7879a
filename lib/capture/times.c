/* Turns readings of the kernel's totals for each thread into EVENT_TASK_TIMES. */
#include "base/units.h"
#include "lib/capture/state.h"

/* What a thread does after its last reading is lost with it: at most this share of its life. */
#define UNREAD_SHARE 16
#define INTERVAL_MIN (20 * NS_PER_MS)
#define INTERVAL_MAX (500 * NS_PER_MS)
/* A reading takes some 10 microseconds, so this keeps them to 2% of a CPU. */
#define INTERVAL_PER_THREAD (500 * NS_PER_US)

int times_note_activity(struct capture *capture, struct thread *thread)
{
	struct thread_times *times = &thread->times;
	if (likely(times->listed) || !capture->probe.read_times)
		return 0;
	times->listed = true;
	if (!times->due && thread->now.state == TASK_RUNNABLE)
		times->due = thread->born + INTERVAL_MIN;
	capture->times_due = MIN(capture->times_due, times->due);
	return vector_append(&capture->active, thread->task.tid);
}

int times_restart(struct capture *capture)
{
	for (size_t at = 0; at < capture->tasks.threads.count; at++) {
		struct thread *thread = thread_of(capture->tasks.threads.items[at]);
		thread->times.read_at = 0;
		thread->times.due = 1;
		TRY(times_note_activity(capture, thread));
	}
	capture->times_due = 0;
	return 0;
}

int times_read(struct capture *capture, struct thread *thread, uint64_t time, struct error *error)
{
	const struct capture_probe *probe = &capture->probe;
	struct thread_times before = thread->times;
	struct capture_times totals;
	if (!probe->read_times || !capture->segments || time <= before.read_at ||
	    !probe->read_times(probe->context, thread->task.process->pid, thread->task.tid,
			       &totals))
		return 0;
	thread->times.totals = totals;
	thread->times.read_at = time;
	/* Totals that fall are those of another thread with the same tid. */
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
	return capture_send(capture, &event, error);
}

static uint64_t interval_for(const struct thread *thread, uint64_t now, size_t active)
{
	uint64_t interval = now > thread->born ? (now - thread->born) / UNREAD_SHARE : 0;
	interval = MIN(MAX(interval, INTERVAL_MIN), INTERVAL_MAX);
	return MAX(interval, active * INTERVAL_PER_THREAD);
}

uint64_t capture_times_due(const struct capture *capture)
{
	return capture->segments ? capture->times_due : NEVER;
}

int capture_poll_times(struct capture *capture, uint64_t now, bool all, struct error *error)
{
	size_t active = capture->active.count;
	uint64_t earliest = NEVER;
	for (size_t at = active; at-- > 0;) {
		uint32_t *tid = &capture->active.items[at];
		struct thread *thread = threads_find(capture, *tid);
		bool stays = thread && thread->life < THREAD_EXITING;
		if (stays && (all || thread->times.due <= now)) {
			TRY(times_read(capture, thread, now, error));
			thread->times.due = now + interval_for(thread, now, active);
			/* A blocked thread's totals stand still until its next switch. */
			stays = thread->times.listed = thread->now.state < TASK_SLEEPING;
		}
		if (stays)
			earliest = MIN(earliest, thread->times.due);
		else
			*tid = capture->active.items[--capture->active.count];
	}
	/* Threads that fall due close together share one round. */
	capture->times_due = MAX(earliest, now + INTERVAL_MIN / 2);
	return 0;
}
