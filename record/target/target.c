#include "record/target/target.h"

#include "record/clock.h"
#include "record/target/attach.h"
#include "record/target/cgroup.h"

static bool is_alive(const struct procfs_thread *thread, bool whole_process)
{
	return !thread->dead || (whole_process && thread->threads > 1);
}

static int find_task(struct target *target, uint32_t id, struct error *error)
{
	bool whole = target->options->target == TARGET_PROCESSES;
	const char *kind = whole ? "process" : "thread";
	struct target_task task = {.tid = id};
	struct procfs_thread thread;
	int result = procfs_process_of(id, &task.pid);
	if (whole)
		task.tid = task.pid;
	if (result || procfs_read_thread(task.tid, &thread))
		return error_set(error, ESRCH, "there is no %s %u", kind, id);
	if (!is_alive(&thread, whole))
		return error_set(error, ESRCH, "%s %u has already ended", kind, id);
	if (task.pid == (uint32_t)getpid())
		return error_set(error, EINVAL, "%s %u is the recorder itself", kind, id);
	task.start_time = thread.start_time;
	task.threads = thread.threads;
	return vector_append(&target->tasks, task);
}

int target_find(struct target *target, const struct options *options, struct error *error)
{
	*target = (struct target){.options = options, .cgroup = -1};
	if (options->target != TARGET_COMMAND && !procfs_is_ours())
		return error_set(
			error, ENOENT,
			"/proc is missing or belongs to another PID namespace; mount this one's with 'mount -t proc proc /proc'");
	vector_for_each(id, &options->ids)
		TRY(find_task(target, *id, error));
	if (options->cgroup) {
		target->cgroup = cgroup_open(options->cgroup, error);
		TRY(target->cgroup);
	}
	return 0;
}

void target_deinit(struct target *target)
{
	vector_deinit(&target->tasks);
	if (target->options)
		cleanup_close(&target->cgroup);
	id_map_deinit(&target->members);
	duplicates_deinit(&target->duplicates);
	id_map_deinit(&target->seeder.mapped);
}

int target_fit_plan(const struct target *target, struct plan *plan, struct rings *rings)
{
	CLEANUP(id_map_deinit) struct id_map counted = {0};
	size_t all = 0;
	vector_for_each(task, &target->tasks) {
		all += id_map_find(&counted, task->pid) ? 0 : task->threads;
		TRY(id_map_set(&counted, task->pid, 0));
	}
	size_t chosen = target->options->target == TARGET_THREADS ? target->tasks.count : all;
	return all ? attach_fit_plan(plan, rings, chosen, all - MIN(chosen, all)) : 0;
}

static int open_threads(struct target *target, struct events *events, struct id_map *attached,
			struct error *error)
{
	vector_for_each(task, &target->tasks) {
		TRY(events_open_thread(events, task->tid, SCOPE_TARGET_ANYWHERE, error));
		TRY(id_map_set(attached, task->tid, task->pid));
	}
	return 0;
}

int target_open(struct target *target, struct events *events, pid_t command, struct error *error)
{
	const struct options *options = target->options;
	target->plan = events->plan;
	target->seeder.capture = events->capture;
	events->cgroup = target->cgroup;
	events->cpu_scopes = events->plan->wakers == WAKERS_ALL ? SCOPE_MACHINE : 0;
	if (!options_follow_tasks(options))
		events->cpu_scopes |= SCOPE_TARGET_ANYWHERE;
	if (options->target == TARGET_COMMAND)
		return events_open_thread(events, (uint32_t)command, SCOPE_TARGET_ANYWHERE, error);

	CLEANUP(id_map_deinit) struct id_map attached = {0};
	bool threads = options->target == TARGET_THREADS;
	if (threads)
		TRY(open_threads(target, events, &attached, error));
	vector_for_each(task, &target->tasks)
		TRY(attach_process(events, task->pid,
				   threads ? SCOPE_SIBLINGS : SCOPE_TARGET_ANYWHERE, &attached,
				   &target->duplicates, error));
	return 0;
}

static int seed_process(struct target *target, uint32_t pid, uint64_t time, struct error *error)
{
	AUTO_VECTOR struct id_list threads = {0};
	if (procfs_list_threads(pid, &threads) == -ENOMEM)
		return error_no_memory(error);
	vector_for_each(tid, &threads.ids)
		TRY(seed_thread(&target->seeder, pid, *tid, time, error));
	return 0;
}

static int seed_member(struct target *target, uint32_t pid, uint32_t tid, uint64_t time,
		       struct error *error)
{
	size_t before = target->seeder.threads;
	target->cgroup_was_populated = true;
	TRY(seed_thread(&target->seeder, pid, tid, time, error));
	return target->seeder.threads > before ? id_map_set(&target->members, tid, 0) : 0;
}

static int seed_all(struct target *target, uint64_t time, struct error *error)
{
	AUTO_VECTOR struct id_list list = {0};
	enum target_kind kind = target->options->target;
	int result = kind == TARGET_SYSTEM   ? procfs_list_processes(&list)
		     : kind == TARGET_CGROUP ? cgroup_list_threads(target->cgroup, &list)
					     : 0;
	if (result)
		return error_set(error, -result, "cannot list what is running: %s",
				 strerror(-result));
	vector_for_each(id, &list.ids)
		TRY(kind == TARGET_SYSTEM ? seed_process(target, *id, time, error)
					  : seed_member(target, 0, *id, time, error));
	vector_for_each(task, &target->tasks)
		TRY(kind == TARGET_PROCESSES
			    ? seed_process(target, task->pid, time, error)
			    : seed_thread(&target->seeder, task->pid, task->tid, time, error));
	return 0;
}

int target_begin(struct target *target, struct events *events, struct error *error)
{
	/* Tracking comes first, so that whatever changes while /proc is read has a record. */
	uint64_t time = clock_now();
	events_start_tracking(events, 0);
	TRY(seed_all(target, time, error));
	events_start_sampling(events, 0);
	if (!target->seeder.unreadable)
		return 0;
	return note_announce(
		events->capture, error,
		"the mappings of %zu of the processes may not be read, so their frames have no names; use sudo",
		target->seeder.unreadable);
}

/* A thread may be moved into the cgroup at any time, with no record of what it is. */
static int follow_member(struct target *target, const struct perf_record *record,
			 struct error *error)
{
	if (!record->tid || record->tid == PERF_NO_TASK)
		return 0;
	switch (record->type) {
	case PERF_RECORD_FORK:
		TRY(id_map_set(&target->seeder.mapped, record->pid, 0));
		return id_map_set(&target->members, record->tid, 0);
	case PERF_RECORD_EXIT:
		id_map_remove(&target->members, record->tid);
		if (record->tid == record->pid)
			id_map_remove(&target->seeder.mapped, record->pid);
		return 0;
	case PERF_RECORD_SAMPLE:
	case PERF_RECORD_SWITCH_CPU_WIDE:
		return id_map_find(&target->members, record->tid)
			       ? 0
			       : seed_member(target, record->pid, record->tid, record->time, error);
	default:
		return 0;
	}
}

int target_admit(struct target *target, const struct perf_record *record, bool *admitted,
		 struct error *error)
{
	unsigned scope = SCOPE_TARGET;
	vector_for_each(planned, &target->plan->events)
		if (planned->number == record->event)
			scope = planned->scope;
	/* The siblings of -t are watched only for their mappings, and are not to become threads. */
	*admitted = scope != SCOPE_SIBLINGS ||
		    (record->type != PERF_RECORD_FORK && record->type != PERF_RECORD_EXIT);
	if (scope == SCOPE_MACHINE || scope == SCOPE_SIBLINGS)
		return 0;
	if (target->cgroup >= 0)
		TRY(follow_member(target, record, error));
	return duplicates_admit(&target->duplicates, record, admitted);
}

bool target_has_ended(struct target *target)
{
	if (target->cgroup >= 0) {
		/* An empty cgroup is waited for: its service may be about to start. */
		bool populated = cgroup_is_populated(target->cgroup);
		target->cgroup_was_populated |= populated;
		return target->cgroup_was_populated && !populated;
	}
	for (; target->tasks.count; target->tasks.count--) {
		const struct target_task *task = vector_last(&target->tasks);
		struct procfs_thread thread;
		int result = procfs_read_thread(task->tid, &thread);
		if (result ? result != -ENOENT && result != -ESRCH
			   : thread.start_time == task->start_time &&
				     is_alive(&thread, target->options->target == TARGET_PROCESSES))
			return false;
	}
	return target->options->ids.count > 0;
}
