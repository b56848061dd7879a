#include "lib/capture/threads.h"

#include "base/units.h"
#include "lib/capture/scripts.h"

/* How long a thread is remembered after the last sign of it that follows its exit record. */
#define LINGER (250 * NS_PER_MS)

static struct thread *find_even_gone(const struct threads *threads, uint32_t tid)
{
	return thread_of(proc_find_thread(&threads->tasks, tid));
}

struct thread *threads_find_global(const struct threads *threads, uint32_t global_tid)
{
	if (!threads->pid_namespace)
		return thread_find(&threads->tasks, global_tid);
	const uint32_t *local = id_map_find(&threads->local_tids, global_tid);
	return local ? thread_find(&threads->tasks, *local) : NULL;
}

static void forget_global_tid(struct threads *threads, const struct thread *thread)
{
	const uint32_t *local = id_map_find(&threads->local_tids, thread->global_tid);
	if (local && *local == thread->task.tid)
		id_map_remove(&threads->local_tids, thread->global_tid);
}

int threads_set_global_tid(struct threads *threads, struct thread *thread, uint32_t global_tid)
{
	if (global_tid == thread->global_tid)
		return 0;
	forget_global_tid(threads, thread);
	thread->global_tid = global_tid;
	threads->pid_namespace |= global_tid != thread->task.tid;
	return threads->pid_namespace
		       ? id_map_set(&threads->local_tids, global_tid, thread->task.tid)
		       : 0;
}

/* A task that has been reaped has no tid left, but may still run. It is then known by its CPU. */
static uint32_t tid_of(const struct threads *threads, const struct perf_record *record)
{
	const uint32_t *running = NULL;
	if (unlikely(record->tid == PERF_NO_TASK))
		running = id_map_find(&threads->running, record->cpu);
	return running ? *running : record->tid;
}

bool threads_is_gone(const struct threads *threads, const struct perf_record *record)
{
	uint32_t tid = tid_of(threads, record);
	const struct thread *thread = find_even_gone(threads, tid);
	return thread ? thread->life == THREAD_GONE : record->tid == PERF_NO_TASK;
}

static int announce(struct threads *threads, const struct thread *thread, enum task_reason reason,
		    uint32_t parent_tid, uint64_t time, struct error *error)
{
	struct event event = {
		.type = EVENT_TASK,
		.tid = thread->task.tid,
		.cpu = EVENT_NO_CPU,
		.time = time,
		.task = {.reason = reason,
			 .pid = thread->task.process->pid,
			 .parent_tid = parent_tid,
			 .comm = thread->task.comm},
	};
	if (reason == TASK_PRESENT && threads->has_switch_records &&
	    thread->since >= threads->loss_window_end)
		event.task.now = thread->now;
	return sender_send(threads->sender, &event, error);
}

int threads_end(struct threads *threads, struct thread *thread, uint64_t time, struct error *error)
{
	if (thread->life == THREAD_GONE)
		return 0;
	thread->life = THREAD_GONE;
	thread->task.process->thread_ended_at = time;
	threads->sender->counts.live_threads--;
	struct event event = {
		.type = EVENT_EXIT, .tid = thread->task.tid, .cpu = EVENT_NO_CPU, .time = time};
	return sender_send(threads->sender, &event, error);
}

static void destroy(struct threads *threads, struct thread *thread)
{
	forget_global_tid(threads, thread);
	fd_name_release(&thread->fd.on.name);
	if (thread->task.process->threads == 1)
		fd_table_destroy(thread->task.process->fds);
	scripts_forget(thread, thread->task.process->threads == 1);
	proc_remove_thread(&threads->tasks, &thread->task);
	group_totals_deinit(&thread->group_totals);
	last_stack_deinit(&thread->last_stack);
	thread_sightings_deinit(&thread->sightings);
	free(thread);
}

int threads_discard(struct threads *threads, struct thread *thread, uint64_t time,
		    struct error *error)
{
	int result = threads_end(threads, thread, time, error);
	destroy(threads, thread);
	return result;
}

/* Discards the threads of a process, except for `survivor`, which may be NULL. */
static int discard_process(struct threads *threads, uint32_t pid, const struct thread *survivor,
			   uint64_t time, struct error *error)
{
	const struct proc_process *process = proc_find_process(&threads->tasks, pid);
	uint32_t left = process ? process->threads - (survivor != NULL) : 0;
	for (size_t at = threads->tasks.threads.count; left && at-- > 0;) {
		struct thread *thread = thread_of(threads->tasks.threads.items[at]);
		if (thread != survivor && thread->task.process->pid == pid) {
			left--;
			TRY(threads_discard(threads, thread, time, error));
		}
	}
	return 0;
}

/* Any thread that had the tid before is discarded: it has gone, even if its exit was lost. */
static int create(struct threads *threads, const struct capture_seed *seed, uint32_t parent_pid,
		  struct thread **created, struct error *error)
{
	struct thread *previous = find_even_gone(threads, seed->tid);
	AUTO_FREE struct thread *thread = calloc(1, sizeof(*thread));
	if (!thread)
		return -ENOMEM;
	thread->task.tid = seed->tid;
	/* The name is copied first, because it may be that of `previous`. */
	proc_name_thread(&thread->task, seed->comm ? seed->comm : "");
	if (previous)
		TRY(threads_discard(threads, previous, seed->time, error));
	TRY(proc_add_thread(&threads->tasks, &thread->task, seed->pid,
			    proc_find_process(&threads->tasks, parent_pid)));
	thread->born = thread->last_seen = thread->since = seed->time;
	thread->now.state = seed->state;
	thread->serial = ++threads->serials;
	id_map_remove(&threads->outsiders.by_tid, seed->tid);
	threads->sender->counts.threads++;
	threads->sender->counts.live_threads++;
	*created = TAKE(thread);
	return times_note_activity(&threads->times, *created);
}

static int introduce(struct threads *threads, const struct capture_seed *seed,
		     struct thread **thread, struct error *error)
{
	TRY(create(threads, seed, seed->pid, thread, error));
	TRY(snapshot_queue_consider(&threads->snapshots, *thread, threads->loss_window_end));
	TRY(command_lines_note(&threads->command_lines, *thread, TASK_PRESENT, NULL, seed->time));
	return announce(threads, *thread, TASK_PRESENT, 0, seed->time, error);
}

int threads_seed(struct threads *threads, const struct capture_seed *seed, struct error *error)
{
	struct thread *thread = thread_find(&threads->tasks, seed->tid);
	return thread ? 0 : introduce(threads, seed, &thread, error);
}

static int note_departure(struct threads *threads, struct thread *thread, uint64_t time)
{
	thread->life = THREAD_EXITING;
	return vector_append(&threads->departures, (struct departure){thread->task.tid, time});
}

static int add_from_record(struct threads *threads, const struct perf_record *record,
			   enum task_state state, struct thread **thread, struct error *error)
{
	char comm[PROC_COMM_SIZE];
	struct capture_seed seed = {record->pid, record->tid, NULL, state, record->time};
	const struct capture_probe *probe = threads->probe;
	if (record->type == PERF_RECORD_COMM)
		seed.comm = record->comm;
	else if (record->tid == 0)
		seed.comm = threads->pid_namespace ? "[outside]" : "swapper";
	else if (record->tid == PERF_NO_TASK)
		seed.comm = "[exited]";
	else if (probe->read_comm &&
		 probe->read_comm(probe->context, seed.pid, seed.tid, comm, sizeof(comm)))
		seed.comm = comm;
	return introduce(threads, &seed, thread, error);
}

int threads_get(struct threads *threads, const struct perf_record *record, enum task_state state,
		struct thread **found, struct error *error)
{
	struct thread *thread = find_even_gone(threads, tid_of(threads, record));
	if (unlikely(!thread ||
		     (thread->task.process->pid != record->pid && record->pid != PERF_NO_TASK)))
		return add_from_record(threads, record, state, found, error);
	*found = thread;
	thread->last_seen = record->time;
	if (likely(thread->life != THREAD_GONE))
		return 0;
	/*
	 * The thread is still running after its exit record, to free its memory and files. It is
	 * announced again, so that this time is counted as its own.
	 */
	threads->sender->counts.live_threads++;
	thread->now = (struct event_wait){.state = state};
	thread->since = record->time;
	thread->times.read_at = 0;
	TRY(note_departure(threads, thread, record->time));
	return announce(threads, thread, TASK_PRESENT, 0, record->time, error);
}

int threads_take_fork(struct threads *threads, const struct perf_record *record,
		      struct error *error)
{
	struct thread *thread = thread_find(&threads->tasks, record->tid);
	/* Ignore a thread outside our PID namespace, and one that was seeded after this fork. */
	if (record->tid == 0 || (thread && thread->born >= record->time))
		return 0;
	bool new_process = record->pid != record->family.parent_pid;
	if (new_process)
		TRY(discard_process(threads, record->pid, NULL, record->time, error));
	const struct thread *parent = find_even_gone(threads, record->family.parent_tid);
	struct capture_seed seed = {record->pid, record->tid, parent ? parent->task.comm : NULL,
				    TASK_RUNNABLE, record->time};
	TRY(create(threads, &seed, record->family.parent_pid, &thread, error));
	thread->times.read_at = thread->fd.outside_at = record->time;
	if (new_process) {
		struct proc_process *from =
			proc_find_process(&threads->tasks, record->family.parent_pid);
		TRY(mappings_inherit(threads->host, from, &thread->task, record->time, error));
		TRY(command_lines_note(&threads->command_lines, thread, TASK_FORKED, from,
				       record->time));
	}
	return announce(threads, thread, TASK_FORKED, record->family.parent_tid, record->time,
			error);
}

int threads_rename(struct threads *threads, struct thread *thread, const char *comm, uint64_t time,
		   struct error *error)
{
	if (strcmp(thread->task.comm, comm) == 0)
		return 0;
	proc_name_thread(&thread->task, comm);
	return announce(threads, thread, TASK_RENAMED, 0, time, error);
}

int threads_take_comm(struct threads *threads, const struct perf_record *record,
		      struct error *error)
{
	bool exec = record->misc & PERF_RECORD_MISC_COMM_EXEC;
	if (record->tid == 0 && threads->pid_namespace)
		return 0;
	/* Another thread that calls exec takes over the tid of the leader, which has exited. */
	struct thread *thread = find_even_gone(threads, record->tid);
	if (thread && thread->life != THREAD_ALIVE)
		TRY(threads_discard(threads, thread, record->time, error));
	TRY(threads_get(threads, record, exec ? TASK_RUNNING : TASK_UNKNOWN, &thread, error));
	if (!exec)
		return threads_rename(threads, thread, record->comm, record->time, error);
	proc_name_thread(&thread->task, record->comm);
	TRY(discard_process(threads, thread->task.process->pid, thread, record->time, error));
	proc_exec(&threads->tasks, thread->task.process);
	fd_table_destroy(TAKE(thread->task.process->fds));
	scripts_forget(thread, true);
	thread->fd.call = NULL;
	thread->in_exec = true;
	thread->executed_at = thread->since = thread->fd.outside_at = record->time;
	thread->now = (struct event_wait){.state = TASK_RUNNING};
	TRY(command_lines_note(&threads->command_lines, thread, TASK_EXECUTED, NULL, record->time));
	return announce(threads, thread, TASK_EXECUTED, 0, record->time, error);
}

static int add_mapping(struct threads *threads, struct proc_process *process, uint32_t tid,
		       const struct perf_mapping *mapping, uint64_t time, struct error *error)
{
	/* A thread that maps something has survived its exec. */
	struct thread *thread = thread_find(&threads->tasks, tid);
	if (thread && thread->life == THREAD_MAYBE_EXITING)
		thread->life = THREAD_ALIVE;
	bool had_interpreter = process->has_interpreter;
	TRY(mappings_add(threads->host, process, tid, mapping, time, error));
	threads->interpreters += process->has_interpreter && !had_interpreter;
	return 0;
}

int threads_take_mapping(struct threads *threads, const struct perf_record *record,
			 struct error *error)
{
	/* Ignore the kernel's own mappings, and those of tasks outside our PID namespace. */
	if (record->pid == PERF_NO_TASK || record->pid == 0)
		return 0;
	/* The thread need not be a target: it may only share a target's memory. */
	struct proc_process *process = proc_find_process(&threads->tasks, record->pid);
	if (!process) {
		struct thread *thread;
		TRY(threads_get(threads, record, TASK_UNKNOWN, &thread, error));
		process = thread->task.process;
	}
	return add_mapping(threads, process, record->tid, &record->mapping, record->time, error);
}

int threads_seed_mapping(struct threads *threads, uint32_t pid, const struct perf_mapping *mapping,
			 struct error *error)
{
	struct proc_process *process = proc_find_process(&threads->tasks, pid);
	if (!process)
		return 0;
	/*
	 * The host opens files through a thread's /proc folder, so it needs a thread that is alive.
	 */
	const struct thread *thread = thread_find(&threads->tasks, pid);
	for (size_t at = threads->tasks.threads.count; !thread && at-- > 0;)
		if (threads->tasks.threads.items[at]->process == process)
			thread = thread_of(threads->tasks.threads.items[at]);
	return thread ? add_mapping(threads, process, thread->task.tid, mapping, thread->born,
				    error)
		      : 0;
}

int threads_extend_loss_window(struct threads *threads, uint64_t until)
{
	if (until <= threads->loss_window_end)
		return 0;
	threads->loss_window_end = until;
	/* Any thread may have switched unseen. A snapshot can tell that one is blocked. */
	vector_for_each(task, &threads->tasks.threads) {
		struct thread *thread = thread_of(*task);
		thread->pending.present = false;
		TRY(snapshot_queue_consider(&threads->snapshots, thread, threads->loss_window_end));
	}
	return 0;
}

/*
 * Whether an exit record only means that the kernel has detached our events. It does that when a
 * program gains privileges or is not readable, and the record then comes between the exec's COMM
 * record and its first mapping.
 */
static bool was_detached(const struct threads *threads, const struct thread *thread)
{
	return thread->life == THREAD_ALIVE && thread->executed_at > threads->loss_window_end &&
	       !thread->task.process->has_program;
}

/*
 * Whether this leader may be exiting because another thread called exec. That thread takes over the
 * leader's tid, so the totals in /proc would be the wrong thread's.
 */
static bool may_be_replaced(const struct threads *threads, const struct thread *thread)
{
	const struct proc_process *process = thread->task.process;
	if (thread->task.tid != process->pid || process->threads == 1)
		return false;
	vector_for_each(task, &threads->tasks.threads)
		if ((*task)->process == process && *task != &thread->task &&
		    thread_of(*task)->life == THREAD_ALIVE)
			return true;
	return false;
}

int threads_take_exit(struct threads *threads, const struct perf_record *record, bool inherited,
		      struct error *error)
{
	struct thread *thread = record->tid ? thread_find(&threads->tasks, record->tid) : NULL;
	if (!thread)
		return 0;
	thread->last_seen = record->time;
	bool detached = was_detached(threads, thread);
	if (!may_be_replaced(threads, thread))
		TRY(times_read_last(&threads->times, thread, record->time, error));
	TRY(note_departure(threads, thread, record->time));
	if (detached && (threads->cpu_wide || !inherited)) {
		thread->life = THREAD_MAYBE_EXITING;
		return 0;
	}
	threads->hidden_programs += detached;
	if (!threads->cpu_wide)
		TRY(threads_end(threads, thread, record->time, error));
	return threads_sweep(threads, record->time, error);
}

int threads_sweep(struct threads *threads, uint64_t time, struct error *error)
{
	while (threads->first_departure < threads->departures.count) {
		struct departure departure = threads->departures.items[threads->first_departure];
		if (time < LINGER || departure.time > time - LINGER)
			break;
		threads->first_departure++;
		struct thread *thread = find_even_gone(threads, departure.tid);
		if (!thread || thread->life == THREAD_ALIVE)
			continue;
		if (thread->last_seen <= time - LINGER)
			TRY((threads->keeps_exited ? threads_end : threads_discard)(
				threads, thread, thread->last_seen, error));
		else
			TRY(vector_append(&threads->departures,
					  (struct departure){departure.tid, time}));
	}
	size_t done = threads->first_departure;
	if (done > threads->departures.count / 2) {
		struct departure *items = threads->departures.items;
		threads->departures.count -= done;
		memmove(items, items + done, threads->departures.count * sizeof(*items));
		threads->first_departure = 0;
	}
	return 0;
}

int threads_restate(struct threads *threads, struct interner *interner, uint64_t time,
		    struct error *error)
{
	outsiders_clear(&threads->outsiders);
	vector_for_each(task, &threads->tasks.threads) {
		struct thread *thread = thread_of(*task);
		if (thread->life == THREAD_GONE)
			continue;
		struct event_wait *wait =
			thread->pending.present ? &thread->pending.wait : &thread->now;
		if (thread->pending.present)
			thread->now.stack = 0;
		TRY(interner_restate(interner, &thread->task.process->space, &thread->last_stack,
				     &wait->stack, error));
		TRY(announce(threads, thread, TASK_PRESENT, 0, time, error));
	}
	return command_lines_restate(&threads->command_lines, &threads->tasks, time, error);
}

void threads_deinit(struct threads *threads)
{
	while (threads->tasks.threads.count)
		destroy(threads, thread_of(*vector_last(&threads->tasks.threads)));
	proc_tasks_deinit(&threads->tasks);
	id_map_deinit(&threads->running);
	id_map_deinit(&threads->local_tids);
	vector_deinit(&threads->departures);
	vector_deinit(&threads->times.active);
	vector_deinit(&threads->snapshots.tids);
	id_map_deinit(&threads->outsiders.by_tid);
	vector_deinit(&threads->outsiders.list);
	command_lines_deinit(&threads->command_lines);
}
