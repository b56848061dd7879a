/* Chooses the waits that need a snapshot, and keeps a snapshot only if its thread lay still. */
#include "lib/capture/state.h"

/* The time from which the thread's present state is certain to show in the switch records. */
static uint64_t certain_from(const struct capture *capture, const struct thread *thread)
{
	return MAX(thread->since, capture->doubt_until);
}

static bool needs_snapshot(const struct capture *capture, const struct thread *thread)
{
	if (thread->life != THREAD_ALIVE || thread->offered_at == certain_from(capture, thread))
		return false;
	if (thread->since < capture->doubt_until)
		return true;
	/* A long wait that was drawn is taken too, so that it need not stand for short ones. */
	return thread->now.state >= TASK_SLEEPING &&
	       (!thread->now.stack || thread->now.origin == WAIT_SUBSAMPLED);
}

int snapshots_consider(struct capture *capture, struct thread *thread)
{
	if (thread->listed_waiting || !capture->probe.snapshots || !needs_snapshot(capture, thread))
		return 0;
	thread->listed_waiting = true;
	return vector_append(&capture->waiting, thread->task.tid);
}

bool capture_next_wait(struct capture *capture, uint64_t before, struct capture_wait *wait)
{
	while (capture->next_waiting < capture->waiting.count) {
		uint32_t *tid = &capture->waiting.items[capture->next_waiting];
		struct thread *thread = threads_find(capture, *tid);
		bool needed = thread && needs_snapshot(capture, thread);
		if (needed && certain_from(capture, thread) > before) {
			capture->next_waiting++;
			continue;
		}
		*tid = capture->waiting.items[--capture->waiting.count];
		if (thread)
			thread->listed_waiting = false;
		if (needed) {
			thread->offered_at = certain_from(capture, thread);
			*wait = (struct capture_wait){thread->task.process->pid, thread->task.tid,
						      thread->serial};
			return true;
		}
	}
	capture->next_waiting = 0;
	return false;
}

bool capture_has_waits(const struct capture *capture)
{
	return capture->waiting.count > 0;
}

int capture_take_snapshot(struct capture *capture, const struct capture_snapshot *snapshot,
			  struct error *error)
{
	struct thread *thread = threads_find(capture, snapshot->wait.tid);
	if (!thread || thread->serial != snapshot->wait.serial ||
	    capture->doubt_until > snapshot->began)
		return 0;
	struct built_stack built;
	TRY(stacks_from_snapshot(capture, thread, snapshot, &built, error));
	int remapped = recovery_remap(capture, snapshot->ended, error);
	TRY(remapped);
	if (remapped)
		TRY(stacks_from_snapshot(capture, thread, snapshot, &built, error));
	thread->now = (struct event_wait){
		.state = snapshot->state,
		.origin = built.user.guesses ? WAIT_GUESSED : WAIT_SNAPSHOT,
		.stack = built.stack,
	};
	thread->since = thread->offered_at = snapshot->ended;
	capture->counts.snapshots += built.stack != 0;
	struct event event = {
		.type = EVENT_WAIT_STACK,
		.tid = thread->task.tid,
		.cpu = EVENT_NO_CPU,
		.time = snapshot->ended,
		.wait = thread->now,
	};
	TRY(capture_send(capture, &event, error));
	return 1;
}
