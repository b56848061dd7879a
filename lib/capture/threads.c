#include "lib/capture/threads.h"

#include "base/units.h"
#include "lib/capture/state.h"

/* How long a thread is remembered after the last sign of it that follows its exit record. */
#define LINGER (250 * NS_PER_MS)

static struct thread *find_even_gone(const struct capture *capture, uint32_t tid)
{
	return thread_of(proc_find_thread(&capture->tasks, tid));
}

struct thread *threads_find(const struct capture *capture, uint32_t tid)
{
	struct thread *thread = find_even_gone(capture, tid);
	return thread && thread->life != THREAD_GONE ? thread : NULL;
}

/* A task that has been reaped has no id left, though it may still be on its CPU. */
static uint32_t tid_of(const struct capture *capture, const struct perf_record *record)
{
	const uint32_t *running = NULL;
	if (unlikely(record->tid == PERF_NO_TASK))
		running = id_map_find(&capture->running, record->cpu);
	return running ? *running : record->tid;
}

bool threads_is_gone(const struct capture *capture, const struct perf_record *record)
{
	uint32_t tid = tid_of(capture, record);
	const struct thread *thread = find_even_gone(capture, tid);
	return thread ? thread->life == THREAD_GONE : record->tid == PERF_NO_TASK;
}

static int announce(struct capture *capture, const struct thread *thread, enum task_reason reason,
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
	if (reason == TASK_PRESENT && capture->has_switch_records &&
	    thread->since >= capture->doubt_until)
		event.task.now = thread->now;
	return capture_send(capture, &event, error);
}

int threads_end(struct capture *capture, struct thread *thread, uint64_t time, struct error *error)
{
	if (thread->life == THREAD_GONE)
		return 0;
	thread->life = THREAD_GONE;
	capture->counts.live_threads--;
	struct event event = {
		.type = EVENT_EXIT, .tid = thread->task.tid, .cpu = EVENT_NO_CPU, .time = time};
	return capture_send(capture, &event, error);
}

static void destroy(struct capture *capture, struct thread *thread)
{
	wakers_forget_thread(capture, thread);
	proc_remove_thread(&capture->tasks, &thread->task);
	group_totals_deinit(&thread->group_totals);
	stack_path_deinit(&thread->path);
	free(thread);
}

int threads_discard(struct capture *capture, struct thread *thread, uint64_t time,
		    struct error *error)
{
	int result = threads_end(capture, thread, time, error);
	destroy(capture, thread);
	return result;
}

/* Discards the threads of a process, but for `survivor`, which may be NULL. */
static int discard_process(struct capture *capture, uint32_t pid, const struct thread *survivor,
			   uint64_t time, struct error *error)
{
	const struct proc_process *process = proc_find_process(&capture->tasks, pid);
	uint32_t left = process ? process->threads - (survivor != NULL) : 0;
	for (size_t at = capture->tasks.threads.count; left && at-- > 0;) {
		struct thread *thread = thread_of(capture->tasks.threads.items[at]);
		if (thread != survivor && thread->task.process->pid == pid) {
			left--;
			TRY(threads_discard(capture, thread, time, error));
		}
	}
	return 0;
}

/* Whoever held the tid before has gone, even if its exit record was lost. */
static int create(struct capture *capture, const struct capture_seed *seed, uint32_t parent_pid,
		  struct thread **created, struct error *error)
{
	struct thread *previous = find_even_gone(capture, seed->tid);
	struct thread *thread = calloc(1, sizeof(*thread));
	if (!thread)
		return -ENOMEM;
	thread->task.tid = seed->tid;
	proc_name_thread(&thread->task, seed->comm ? seed->comm : "");
	int result = previous ? threads_discard(capture, previous, seed->time, error) : 0;
	if (result < 0 || proc_add_thread(&capture->tasks, &thread->task, seed->pid,
					  proc_find_process(&capture->tasks, parent_pid)) < 0) {
		free(thread);
		return result < 0 ? result : -ENOMEM;
	}
	thread->born = thread->last_seen = thread->since = seed->time;
	thread->now.state = seed->state;
	thread->serial = ++capture->serials;
	id_map_remove(&capture->outsiders, seed->tid);
	capture->counts.threads++;
	capture->counts.live_threads++;
	*created = thread;
	return times_note_activity(capture, thread);
}

static int introduce(struct capture *capture, const struct capture_seed *seed,
		     struct thread **thread, struct error *error)
{
	TRY(create(capture, seed, seed->pid, thread, error));
	TRY(snapshots_consider(capture, *thread));
	return announce(capture, *thread, TASK_PRESENT, 0, seed->time, error);
}

int capture_seed_thread(struct capture *capture, const struct capture_seed *seed,
			struct error *error)
{
	struct thread *thread = threads_find(capture, seed->tid);
	return thread ? 0 : introduce(capture, seed, &thread, error);
}

static int note_departure(struct capture *capture, struct thread *thread, uint64_t time)
{
	thread->life = THREAD_EXITING;
	return vector_append(&capture->departures, (struct departure){thread->task.tid, time});
}

static int meet(struct capture *capture, const struct perf_record *record, enum task_state state,
		struct thread **thread, struct error *error)
{
	char comm[PROC_COMM_SIZE];
	struct capture_seed seed = {record->pid, record->tid, NULL, state, record->time};
	const struct capture_probe *probe = &capture->probe;
	if (record->type == PERF_RECORD_COMM)
		seed.comm = record->comm;
	else if (record->tid == 0)
		seed.comm = capture->settings.pid_namespace ? "[outside]" : "swapper";
	else if (record->tid == PERF_NO_TASK)
		seed.comm = "[exited]";
	else if (probe->read_comm &&
		 probe->read_comm(probe->context, seed.pid, seed.tid, comm, sizeof(comm)))
		seed.comm = comm;
	return introduce(capture, &seed, thread, error);
}

int threads_get(struct capture *capture, const struct perf_record *record, enum task_state state,
		struct thread **found, struct error *error)
{
	struct thread *thread = find_even_gone(capture, tid_of(capture, record));
	if (unlikely(!thread ||
		     (thread->task.process->pid != record->pid && record->pid != PERF_NO_TASK)))
		return meet(capture, record, state, found, error);
	*found = thread;
	thread->last_seen = record->time;
	if (likely(thread->life != THREAD_GONE))
		return 0;
	/* It is tearing down its memory or its files, and that time is its own. */
	capture->counts.live_threads++;
	thread->now = (struct event_wait){.state = state};
	thread->since = record->time;
	thread->times.read_at = 0;
	TRY(note_departure(capture, thread, record->time));
	return announce(capture, thread, TASK_PRESENT, 0, record->time, error);
}

int threads_take_fork(struct capture *capture, const struct perf_record *record,
		      struct error *error)
{
	struct thread *thread = threads_find(capture, record->tid);
	/* Born outside our PID namespace, or seeded after it was born. */
	if (record->tid == 0 || (thread && thread->born >= record->time))
		return 0;
	bool new_process = record->pid != record->family.parent_pid;
	if (new_process)
		TRY(discard_process(capture, record->pid, NULL, record->time, error));
	const struct thread *parent = find_even_gone(capture, record->family.parent_tid);
	struct capture_seed seed = {record->pid, record->tid, parent ? parent->task.comm : NULL,
				    TASK_RUNNABLE, record->time};
	TRY(create(capture, &seed, record->family.parent_pid, &thread, error));
	thread->times.read_at = record->time;
	if (new_process)
		TRY(mappings_inherit(capture, thread, record->time, error));
	return announce(capture, thread, TASK_FORKED, record->family.parent_tid, record->time,
			error);
}

int threads_rename(struct capture *capture, struct thread *thread, const char *comm, uint64_t time,
		   struct error *error)
{
	if (strcmp(thread->task.comm, comm) == 0)
		return 0;
	proc_name_thread(&thread->task, comm);
	return announce(capture, thread, TASK_RENAMED, 0, time, error);
}

int threads_take_comm(struct capture *capture, const struct perf_record *record,
		      struct error *error)
{
	bool exec = record->misc & PERF_RECORD_MISC_COMM_EXEC;
	if (record->tid == 0 && capture->settings.pid_namespace)
		return 0;
	/* Another thread that calls exec takes over the tid of the leader, which has exited. */
	struct thread *thread = find_even_gone(capture, record->tid);
	if (thread && thread->life != THREAD_ALIVE)
		TRY(threads_discard(capture, thread, record->time, error));
	TRY(threads_get(capture, record, exec ? TASK_RUNNING : TASK_UNKNOWN, &thread, error));
	if (!exec)
		return threads_rename(capture, thread, record->comm, record->time, error);
	proc_name_thread(&thread->task, record->comm);
	TRY(discard_process(capture, thread->task.process->pid, thread, record->time, error));
	proc_exec(&capture->tasks, thread->task.process);
	capture->builder.epoch++;
	thread->in_exec = true;
	thread->executed_at = thread->since = record->time;
	thread->now = (struct event_wait){.state = TASK_RUNNING};
	return announce(capture, thread, TASK_EXECUTED, 0, record->time, error);
}

/*
 * When a program gains privileges or may not be read, the kernel takes away the events that follow
 * it and writes an exit record, after the exec's new name and before its first mapping.
 */
static bool is_hiding(const struct capture *capture, const struct thread *thread)
{
	return thread->life == THREAD_ALIVE && thread->executed_at > capture->doubt_until &&
	       !thread->task.process->has_program;
}

uint64_t capture_hidden_programs(const struct capture *capture)
{
	return capture->hidden_programs;
}

static bool watches_whole_cpus(const struct capture *capture, const struct perf_record *record)
{
	return capture->cpu_wide || (record->event < capture->events.count &&
				     !capture->events.items[record->event].inherited);
}

void threads_note_mapping(struct capture *capture, uint32_t tid)
{
	struct thread *thread = threads_find(capture, tid);
	if (thread && thread->life == THREAD_DOUBTED)
		thread->life = THREAD_ALIVE;
}

/* A sibling that calls exec ends the leader and takes its id, and with that its files in /proc. */
static bool may_have_heir(const struct capture *capture, const struct thread *thread)
{
	const struct proc_process *process = thread->task.process;
	if (thread->task.tid != process->pid || process->threads == 1)
		return false;
	vector_for_each(task, &capture->tasks.threads)
		if ((*task)->process == process && *task != &thread->task &&
		    thread_of(*task)->life == THREAD_ALIVE)
			return true;
	return false;
}

int threads_take_exit(struct capture *capture, const struct perf_record *record,
		      struct error *error)
{
	struct thread *thread = record->tid ? threads_find(capture, record->tid) : NULL;
	if (!thread)
		return 0;
	thread->last_seen = record->time;
	bool hiding = is_hiding(capture, thread);
	if (!may_have_heir(capture, thread))
		TRY(times_read(capture, thread, record->time, error));
	TRY(note_departure(capture, thread, record->time));
	if (hiding && watches_whole_cpus(capture, record)) {
		thread->life = THREAD_DOUBTED;
		return 0;
	}
	capture->hidden_programs += hiding;
	if (!capture->cpu_wide)
		TRY(threads_end(capture, thread, record->time, error));
	return threads_sweep(capture, record->time, error);
}

int threads_sweep(struct capture *capture, uint64_t time, struct error *error)
{
	while (capture->first_departure < capture->departures.count) {
		struct departure departure = capture->departures.items[capture->first_departure];
		if (time < LINGER || departure.time > time - LINGER)
			break;
		capture->first_departure++;
		struct thread *thread = find_even_gone(capture, departure.tid);
		if (!thread || thread->life == THREAD_ALIVE)
			continue;
		if (thread->last_seen <= time - LINGER)
			TRY(threads_discard(capture, thread, thread->last_seen, error));
		else
			TRY(vector_append(&capture->departures,
					  (struct departure){departure.tid, time}));
	}
	size_t done = capture->first_departure;
	if (done > capture->departures.count / 2) {
		struct departure *items = capture->departures.items;
		capture->departures.count -= done;
		memmove(items, items + done, capture->departures.count * sizeof(*items));
		capture->first_departure = 0;
	}
	return 0;
}

int threads_restate(struct capture *capture, uint64_t time, struct error *error)
{
	for (size_t at = 0; at < capture->tasks.threads.count; at++) {
		struct thread *thread = thread_of(capture->tasks.threads.items[at]);
		if (thread->life == THREAD_GONE)
			continue;
		struct event_wait *wait =
			thread->pending.present ? &thread->pending.wait : &thread->now;
		if (thread->pending.present)
			thread->now.stack = 0;
		TRY(stacks_restate(capture, thread, &wait->stack, error));
		TRY(announce(capture, thread, TASK_PRESENT, 0, time, error));
	}
	return 0;
}

void threads_deinit(struct capture *capture)
{
	while (capture->tasks.threads.count)
		destroy(capture, thread_of(*vector_last(&capture->tasks.threads)));
	proc_tasks_deinit(&capture->tasks);
	vector_deinit(&capture->departures);
}
