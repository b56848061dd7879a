#include "lib/capture/snapshots.h"

/* From this time on, any change in the thread's state would have shown in the switch records. */
static uint64_t certain_from(const struct thread *thread, uint64_t loss_window_end)
{
	return MAX(thread->since, loss_window_end);
}

/*
 * A subsampled stack stands for many short waits. If its own wait turns out to be long, that wait
 * gets a snapshot too, so that it is counted once and not scaled up.
 */
bool snapshot_would_add_stack(const struct thread *thread)
{
	return !thread->now.stack || thread->now.origin == WAIT_SUBSAMPLED || thread->is_deep;
}

static bool needs_snapshot(const struct thread *thread, uint64_t loss_window_end)
{
	if (thread->life != THREAD_ALIVE ||
	    thread->offered_at == certain_from(thread, loss_window_end))
		return false;
	if (thread->since < loss_window_end)
		return true;
	return thread->now.state == TASK_BLOCKED ||
	       (thread->now.state >= TASK_SLEEPING && snapshot_would_add_stack(thread));
}

int snapshot_queue_consider(struct snapshot_queue *queue, struct thread *thread,
			    uint64_t loss_window_end)
{
	if (thread->queued_for_snapshot || !queue->enabled ||
	    !needs_snapshot(thread, loss_window_end))
		return 0;
	thread->queued_for_snapshot = true;
	return vector_append(&queue->tids, thread->task.tid);
}

bool snapshot_queue_next(struct snapshot_queue *queue, const struct proc_tasks *tasks,
			 uint64_t loss_window_end, uint64_t before, struct capture_wait *wait)
{
	while (queue->next < queue->tids.count) {
		uint32_t *tid = &queue->tids.items[queue->next];
		struct thread *thread = thread_find(tasks, *tid);
		bool needed = thread && needs_snapshot(thread, loss_window_end);
		if (needed && certain_from(thread, loss_window_end) > before) {
			queue->next++;
			continue;
		}
		*tid = queue->tids.items[--queue->tids.count];
		if (thread)
			thread->queued_for_snapshot = false;
		if (needed) {
			thread->offered_at = certain_from(thread, loss_window_end);
			*wait = (struct capture_wait){thread->task.process->pid, thread->task.tid,
						      thread->serial, thread->is_deep};
			return true;
		}
	}
	queue->next = 0;
	return false;
}
