#include "lib/capture/fd_waits.h"

#include "base/units.h"

/* A wait outside the traced calls can only be in an open(), which is looked for if it lasts. */
#define OPEN_AGE (2 * NS_PER_MS)

enum {
	HELD_MAX = 1 << 15
};

static bool is_asleep(const struct thread *thread)
{
	return thread->life == THREAD_ALIVE && thread->now.state > TASK_RUNNABLE;
}

static struct event event_of(uint32_t tid, uint64_t time, const struct wait_on *on)
{
	struct event event = {EVENT_WAIT_FD, tid, EVENT_NO_CPU, time, .wait_fd.kind = on->kind};
	if (on->name)
		event.wait_fd = on->name->is;
	event.wait_fd.call = on->call ? on->call->name : NULL;
	return event;
}

static void set_wait_on(struct thread *thread, enum fd_kind kind, const struct fd_call *call,
			struct fd_name *name)
{
	thread->fd.on.kind = name ? name->is.kind : kind;
	thread->fd.on.call = call;
	fd_name_assign(&thread->fd.on.name, name);
}

static int send(const struct fd_waits *waits, const struct thread *thread, uint64_t time,
		struct error *error)
{
	struct event event = event_of(thread->task.tid, time, &thread->fd.on);
	return sender_send(waits->calls.threads->sender, &event, error);
}

static struct fd_request request_for(const struct thread *thread)
{
	const struct proc_process *process = thread->task.process;
	return (struct fd_request){process->pid, thread->task.tid, process->image,
				   .serial = thread->serial};
}

static uint64_t due_of(const struct thread *thread)
{
	return thread->since + (thread->fd.on.kind == FD_NONE ? OPEN_AGE : 0);
}

static int queue_blocked(struct fd_waits *waits, struct thread *thread)
{
	waits->due = MIN(waits->due, due_of(thread));
	if (thread->fd.is_queued)
		return 0;
	thread->fd.is_queued = true;
	return vector_append(&waits->blocked, thread->task.tid);
}

static int ask(struct fd_waits *waits, const struct thread *thread)
{
	struct held_events *held = &waits->calls.threads->sender->held;
	struct fd_question question = {request_for(thread), thread->fd.entered, thread->since,
				       held_events_next_number(held)};
	question.request.call = thread->fd.call;
	question.request.fd = thread->fd.number;
	struct event event = event_of(thread->task.tid, thread->since, &thread->fd.on);
	TRY(held_events_add(held, &event));
	return vector_append(&waits->questions, question);
}

static int begin_traced_wait(struct fd_waits *waits, struct thread *thread, struct error *error)
{
	const struct fd_call *call = thread->fd.call;
	bool has_one = call->role == FD_CALL_USES || call->role == FD_CALL_EPOLLS;
	const struct fd_slot *slot =
		has_one ? fd_table_find(thread->task.process->fds, thread->fd.number,
					thread->fd.entered, waits->calls.traced_from)
			: NULL;
	set_wait_on(thread, FD_UNPROVEN, call, slot ? slot->name : NULL);
	if (!slot)
		TRY(queue_blocked(waits, thread));
	if (has_one && waits->calls.threads->sender->segments &&
	    (!slot || slot->fresh_until < thread->since))
		return ask(waits, thread);
	return send(waits, thread, thread->since, error);
}

int fd_waits_take_switch(struct fd_waits *waits, uint32_t tid, struct error *error)
{
	struct threads *threads = waits->calls.threads;
	struct thread *thread = thread_find(&threads->tasks, tid);
	if (!thread || thread->fd.serial == thread->serial)
		return 0;
	thread->fd.serial = thread->serial;
	if (thread->fd.is_sighted && threads->loss_window_end <= thread->fd.sighted_until)
		thread->fd.sighted_until = thread->since;
	thread->fd.is_sighted = false;
	set_wait_on(thread, FD_NONE, NULL, NULL);
	if (!is_asleep(thread))
		return 0;
	waits->sleeps++;
	if (threads->sender->held.queue.count > HELD_MAX)
		TRY(fd_waits_abandon(waits, error));
	if (!fd_calls_know(&waits->calls, thread)) {
		set_wait_on(thread, FD_UNSEEN, NULL, NULL);
		TRY(send(waits, thread, thread->since, error));
	} else if (thread->fd.call && thread->fd.call->role < FD_CALL_CLOSES) {
		return begin_traced_wait(waits, thread, error);
	}
	return queue_blocked(waits, thread);
}

bool fd_waits_next(struct fd_waits *waits, uint64_t now, struct fd_request *request)
{
	if (waits->questions.count) {
		*request = waits->questions.items[0].request;
		return true;
	}
	if (now < waits->due)
		return false;
	uint64_t earliest = NEVER;
	for (size_t at = waits->blocked.count; at-- > 0;) {
		struct thread *thread =
			thread_find(&waits->calls.threads->tasks, waits->blocked.items[at]);
		bool is_needed = thread && is_asleep(thread) && !thread->fd.on.name;
		if (is_needed && due_of(thread) > now) {
			earliest = MIN(earliest, due_of(thread));
			continue;
		}
		waits->blocked.items[at] = waits->blocked.items[--waits->blocked.count];
		if (thread)
			thread->fd.is_queued = false;
		if (is_needed) {
			*request = request_for(thread);
			return true;
		}
	}
	waits->due = earliest;
	return false;
}

static int release(const struct fd_waits *waits, struct error *error)
{
	struct sender *sender = waits->calls.threads->sender;
	uint64_t end = waits->questions.count ? waits->questions.items[0].held : UINT64_MAX;
	return held_events_release(&sender->held, end, sender->sink, error);
}

int fd_waits_abandon(struct fd_waits *waits, struct error *error)
{
	waits->questions.count = 0;
	return release(waits, error);
}

/* Names its wait, if the table has a proven name for it. Returns 0 or -ENOMEM. */
static int answer(const struct fd_waits *waits, const struct fd_table *table,
		  const struct fd_question *question)
{
	const struct fd_request *request = &question->request;
	const struct fd_slot *slot = table ? fd_table_find(table, request->fd, question->entered,
							   waits->calls.traced_from)
					   : NULL;
	if (!slot)
		return 0;
	struct threads *threads = waits->calls.threads;
	struct thread *thread = thread_find(&threads->tasks, request->tid);
	if (thread && thread->serial == request->serial)
		set_wait_on(thread, FD_NONE, request->call, slot->name);
	struct event event = event_of(request->tid, question->time,
				      &(struct wait_on){.call = request->call, .name = slot->name});
	return held_events_replace(&threads->sender->held, question->held, &event);
}

/* One sighting settles every question about its descriptor, with a name or without. */
static int take_descriptor(struct fd_waits *waits, const struct fd_sighting *sighting,
			   struct fd_name *name, struct error *error)
{
	const struct fd_request *seen = &sighting->request;
	const struct thread *thread = thread_find(&waits->calls.threads->tasks, seen->tid);
	const struct proc_process *process =
		thread && thread->life == THREAD_ALIVE ? thread->task.process : NULL;
	struct fd_table *table = process && process->image == seen->image ? process->fds : NULL;
	if (table && name)
		TRY(fd_table_remember(table, seen->fd, name, sighting));
	size_t kept = 0;
	vector_for_each(question, &waits->questions) {
		if (question->request.image != seen->image || question->request.fd != seen->fd) {
			waits->questions.items[kept++] = *question;
			continue;
		}
		TRY(answer(waits, table, question));
	}
	waits->questions.count = kept;
	return release(waits, error);
}

static int take_blocked(struct fd_waits *waits, const struct fd_sighting *sighting,
			struct fd_name *name, struct error *error)
{
	const struct threads *threads = waits->calls.threads;
	struct thread *thread = thread_find(&threads->tasks, sighting->request.tid);
	if (!thread || thread->serial != sighting->request.serial ||
	    thread->since < threads->loss_window_end || sighting->found.kind == FD_UNSEEN)
		return 0;
	bool is_proven = fd_calls_prove(&waits->calls, thread, sighting) && name;
	enum fd_kind kind = sighting->call ? FD_UNPROVEN : FD_NONE;
	if (!is_proven && thread->fd.on.kind == kind)
		return 0;
	set_wait_on(thread, kind, sighting->call, is_proven ? name : NULL);
	return send(waits, thread, sighting->ended, error);
}

int fd_waits_take_sighting(struct fd_waits *waits, const struct fd_sighting *sighting,
			   struct error *error)
{
	CLEANUP(fd_name_release) struct fd_name *name = NULL;
	if (fd_kind_is_named(sighting->found.kind)) {
		name = fd_name_create(&sighting->found);
		if (!name)
			return -ENOMEM;
	}
	return sighting->request.call ? take_descriptor(waits, sighting, name, error)
				      : take_blocked(waits, sighting, name, error);
}

int fd_waits_restate(const struct fd_waits *waits, uint64_t time, struct error *error)
{
	const struct threads *threads = waits->calls.threads;
	vector_for_each(task, &threads->tasks.threads) {
		const struct thread *thread = thread_of(*task);
		if (is_asleep(thread) && thread->fd.on.kind != FD_NONE &&
		    thread->since >= threads->loss_window_end)
			TRY(send(waits, thread, time, error));
	}
	return 0;
}

void fd_waits_deinit(struct fd_waits *waits)
{
	vector_deinit(&waits->questions);
	vector_deinit(&waits->blocked);
}
