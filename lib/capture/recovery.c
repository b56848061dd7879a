/*
 * A lost exit record would leave a thread alive for ever, and a lost mapping or exec would leave a
 * process without names. After a loss, the probe is asked what is true now.
 */
#include "base/units.h"
#include "lib/capture/state.h"

/* Looking costs time, and a recorder that is losing records has little to spare. */
#define LOOK_INTERVAL NS_PER_S

static bool is_due(const struct capture *capture, uint64_t looked_at, uint64_t now)
{
	return looked_at < capture->doubt_until && (!looked_at || now >= looked_at + LOOK_INTERVAL);
}

void recovery_note_unmapped(struct capture *capture, const struct thread *thread)
{
	if (is_due(capture, thread->task.process->looked_at, thread->last_seen))
		capture->unmapped_tid = thread->task.tid;
}

static bool read_comm(const struct capture *capture, const struct thread *thread, char *comm)
{
	const struct capture_probe *probe = &capture->probe;
	return probe->read_comm(probe->context, thread->task.process->pid, thread->task.tid, comm,
				PROC_COMM_SIZE);
}

static int end_vanished_threads(struct capture *capture, uint64_t now, struct error *error)
{
	char comm[PROC_COMM_SIZE];
	capture->looked_at = now;
	for (size_t at = capture->tasks.threads.count; at-- > 0;) {
		struct thread *thread = thread_of(capture->tasks.threads.items[at]);
		if (thread->life == THREAD_ALIVE && thread->last_seen < capture->doubt_until &&
		    thread->task.tid && thread->task.tid != PERF_NO_TASK &&
		    !read_comm(capture, thread, comm))
			TRY(threads_discard(capture, thread, now, error));
	}
	return 0;
}

int recovery_remap(struct capture *capture, uint64_t now, struct error *error)
{
	const struct capture_probe *probe = &capture->probe;
	uint32_t tid = capture->unmapped_tid;
	struct thread *thread = tid ? threads_find(capture, tid) : NULL;
	capture->unmapped_tid = 0;
	if (!thread || !probe->read_comm || !probe->seed_mappings)
		return 0;
	struct proc_process *process = thread->task.process;
	process->looked_at = now;
	/* An exec may have been lost as well, which names the leader. */
	struct thread *leader = threads_find(capture, process->pid);
	char comm[PROC_COMM_SIZE];
	if (leader && read_comm(capture, leader, comm))
		TRY(threads_rename(capture, leader, comm, now, error));
	TRY(probe->seed_mappings(capture, process->pid, tid, error));
	return 1;
}

int capture_recover(struct capture *capture, uint64_t now, struct error *error)
{
	if (is_due(capture, capture->looked_at, now) && capture->probe.read_comm)
		TRY(end_vanished_threads(capture, now, error));
	TRY(recovery_remap(capture, now, error));
	return 0;
}
