#include "lib/capture/recovery.h"

#include "base/units.h"

/* Checks take time, and a recorder that is losing records has little to spare. */
#define CHECK_INTERVAL NS_PER_S

static bool is_due(const struct threads *threads, uint64_t checked_at, uint64_t now)
{
	return checked_at < threads->loss_window_end &&
	       (!checked_at || now >= checked_at + CHECK_INTERVAL);
}

void recovery_note_unmapped(struct recovery *recovery, const struct thread *thread)
{
	if (is_due(recovery->threads, thread->task.process->checked_at, thread->last_seen))
		recovery->unmapped_tid = thread->task.tid;
}

static bool read_comm(const struct threads *threads, const struct thread *thread, char *comm)
{
	const struct capture_probe *probe = threads->probe;
	return probe->read_comm(probe->context, thread->task.process->pid, thread->task.tid, comm,
				PROC_COMM_SIZE);
}

static int end_vanished_threads(struct threads *threads, uint64_t now, struct error *error)
{
	char comm[PROC_COMM_SIZE];
	for (size_t at = threads->tasks.threads.count; at-- > 0;) {
		struct thread *thread = thread_of(threads->tasks.threads.items[at]);
		if (thread->life == THREAD_ALIVE && thread->last_seen < threads->loss_window_end &&
		    thread->task.tid && thread->task.tid != PERF_NO_TASK &&
		    !read_comm(threads, thread, comm))
			TRY(threads_discard(threads, thread, now, error));
	}
	return 0;
}

int recovery_remap(struct recovery *recovery, uint64_t now, bool *remapped, struct error *error)
{
	struct threads *threads = recovery->threads;
	const struct capture_probe *probe = threads->probe;
	uint32_t tid = recovery->unmapped_tid;
	struct thread *thread = tid ? thread_find(&threads->tasks, tid) : NULL;
	recovery->unmapped_tid = 0;
	*remapped = thread && probe->read_comm && probe->seed_mappings;
	if (!*remapped)
		return 0;
	struct proc_process *process = thread->task.process;
	process->checked_at = now;
	/* The record of an exec may have been lost as well, and with it the leader's new name. */
	struct thread *leader = thread_find(&threads->tasks, process->pid);
	char comm[PROC_COMM_SIZE];
	if (leader && read_comm(threads, leader, comm))
		TRY(threads_rename(threads, leader, comm, now, error));
	return probe->seed_mappings(recovery->capture, process->pid, tid, error);
}

int recovery_poll(struct recovery *recovery, uint64_t now, struct error *error)
{
	if (is_due(recovery->threads, recovery->checked_at, now) &&
	    recovery->threads->probe->read_comm) {
		recovery->checked_at = now;
		TRY(end_vanished_threads(recovery->threads, now, error));
	}
	bool remapped;
	return recovery_remap(recovery, now, &remapped, error);
}
