#include "lib/capture/fd_calls.h"

/* With this flag the thread gets a table of its own, as from unshare(). Older headers lack it. */
#ifndef CLOSE_RANGE_UNSHARE
#define CLOSE_RANGE_UNSHARE (1U << 1)
#endif

static bool changes_fds(const struct fd_call *call)
{
	return call->role >= FD_CALL_CLOSES;
}

static int enter(const struct fd_calls *calls, struct thread *thread, const struct fd_call *call,
		 const struct tracepoint_layout *layout, const struct perf_record *record)
{
	struct fd_table *table = thread->task.process->fds;
	struct tracepoint_field argument = {layout->arguments.offset +
						    call->argument * layout->subject.size,
					    layout->subject.size};
	uint64_t fd;
	/* The calls of a 32-bit program have other numbers, so the wrong ones were traced. */
	if (record->sample.abi != PERF_SAMPLE_REGS_ABI_64 ||
	    !tracepoint_read(argument, &record->sample, &fd)) {
		table->is_hidden = true;
		return 0;
	}
	table->is_hidden |= call->role == FD_CALL_CLOSES_MANY && fd & CLOSE_RANGE_UNSHARE;
	thread->fd.call = call;
	thread->fd.number = (uint32_t)fd;
	thread->fd.entered = record->time;
	return changes_fds(call) ? fd_table_change(table, call->role, (uint32_t)fd, true,
						   record->time, calls->traced_from)
				 : 0;
}

/* For a change of which a record is missing, so that there is no telling what it was about. */
static int change_any(const struct fd_calls *calls, struct fd_table *table,
		      const struct fd_call *call, uint64_t time)
{
	enum fd_call_role role = call->role == FD_CALL_CLOSES ? FD_CALL_CLOSES_MANY : call->role;
	TRY(fd_table_change(table, role, 0, true, time, calls->traced_from));
	return fd_table_change(table, role, 0, false, time, calls->traced_from);
}

static int leave(const struct fd_calls *calls, struct thread *thread, const struct fd_call *call,
		 uint64_t time)
{
	struct fd_table *table = thread->task.process->fds;
	bool saw_entry = thread->fd.call == call && thread->fd.entered >= calls->traced_from;
	thread->fd.call = NULL;
	if (!changes_fds(call))
		return 0;
	return saw_entry ? fd_table_change(table, call->role, thread->fd.number, false, time,
					   calls->traced_from)
			 : change_any(calls, table, call, time);
}

int fd_calls_take(struct fd_calls *calls, const struct tracepoint_layout *layout, bool enters,
		  const struct perf_record *record)
{
	calls->count += enters;
	const struct proc_tasks *tasks = &calls->threads->tasks;
	struct thread *thread = thread_find(tasks, record->tid);
	struct proc_process *process =
		thread ? thread->task.process : proc_find_process(tasks, record->pid);
	uint64_t number;
	if (!process || !calls->table || record->time < calls->traced_from ||
	    !tracepoint_read(layout->subject, &record->sample, &number) ||
	    number >= FD_CALL_NUMBERS || calls->table[number].role == FD_CALL_NONE)
		return 0;
	if (!process->fds)
		process->fds = calloc(1, sizeof(*process->fds));
	if (!process->fds)
		return -ENOMEM;
	const struct fd_call *call = &calls->table[number];
	if (call->connects)
		process->fds->connected_at = record->time;
	if (!thread) /* its fork was lost */
		return changes_fds(call) ? change_any(calls, process->fds, call, record->time) : 0;
	thread->fd.outside_at = record->time;
	return enters ? enter(calls, thread, call, layout, record)
		      : leave(calls, thread, call, record->time);
}

bool fd_calls_know(const struct fd_calls *calls, const struct thread *thread)
{
	const struct fd_table *table = thread->task.process->fds;
	return thread->fd.outside_at >= calls->traced_from && !(table && table->is_hidden) &&
	       (!thread->fd.call || thread->fd.entered >= calls->traced_from);
}

static bool prove_by_calls(const struct fd_calls *calls, const struct thread *thread,
			   const struct fd_sighting *sighting)
{
	if (!fd_calls_know(calls, thread) || thread->fd.call != sighting->call)
		return false;
	for (uint32_t i = 0; i < sighting->fd_count; i++)
		if (!fd_table_is_steady(thread->task.process->fds, sighting->fds[i],
					thread->fd.entered, calls->traced_from))
			return false;
	return true;
}

static bool has_run_since(const struct threads *threads, const struct thread *thread, uint64_t time)
{
	return thread->now.state <= TASK_RUNNING || thread->since > time ||
	       threads->loss_window_end > time;
}

static bool prove_by_switches(const struct threads *threads, const struct thread *thread)
{
	const struct proc_process *process = thread->task.process;
	uint64_t since = thread->fd.outside_at;
	/* The process may have a thread whose fork was lost. */
	if (process->thread_ended_at > since || threads->loss_window_end > since)
		return false;
	for (size_t at = threads->tasks.threads.count; process->threads > 1 && at-- > 0;) {
		const struct thread *other = thread_of(threads->tasks.threads.items[at]);
		if (other != thread && other->task.process == process &&
		    other->life != THREAD_GONE && has_run_since(threads, other, since))
			return false;
	}
	return true;
}

/* A call may block several times. One that differs from the last that was seen began after it. */
static void date_call(struct thread *thread, const struct fd_sighting *sighting)
{
	struct thread_fd *fd = &thread->fd;
	uint32_t first = sighting->fd_count ? sighting->fds[0] : 0;
	if (sighting->call != fd->sighted_call || first != fd->sighted_number)
		fd->outside_at = MAX(fd->outside_at, fd->sighted_until);
	fd->sighted_call = sighting->call;
	fd->sighted_number = first;
	fd->sighted_until = sighting->began;
	fd->is_sighted = true;
	if (!sighting->call)
		fd->outside_at = MAX(fd->outside_at, sighting->began);
}

bool fd_calls_prove(const struct fd_calls *calls, struct thread *thread,
		    const struct fd_sighting *sighting)
{
	bool by_calls = sighting->call && prove_by_calls(calls, thread, sighting);
	date_call(thread, sighting);
	return by_calls || !sighting->fd_count ||
	       (!sighting->has_unseen_threads && prove_by_switches(calls->threads, thread));
}
