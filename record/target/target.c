#include "record/target/target.h"

#include "base/clock.h"
#include "base/units.h"
#include "record/target/attach.h"
#include "record/target/cgroup.h"

static bool is_alive(const struct procfs_thread *thread, bool whole_process)
{
	return whole_process ? procfs_process_is_alive(thread) : !thread->dead;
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

static int list_processes(const struct target *target, struct id_list *pids, struct error *error)
{
	vector_for_each(task, &target->tasks)
		if (vector_append(&pids->ids, task->pid))
			return error_no_memory(error);
	return 0;
}

static int find_descendants(const struct target *target, struct family *found, struct error *error)
{
	AUTO_VECTOR struct id_list pids = {0};
	TRY(list_processes(target, &pids, error));
	return family_find(&pids, found, error);
}

int target_find(struct target *target, const struct options *options, pid_t command,
		struct error *error)
{
	*target = (struct target){.options = options, .cgroup = -1};
	if ((options->target != TARGET_COMMAND || options->own_cgroup) && !procfs_is_ours())
		return error_set(
			error, ENOENT,
			"/proc is missing or belongs to another PID namespace; mount this one's with 'mount -t proc proc /proc'");
	vector_for_each(id, &options->ids)
		TRY(find_task(target, *id, error));
	if (options->target == TARGET_PROCESSES)
		TRY(find_descendants(target, &target->descendants, error));
	if (options->cgroup || options->own_cgroup) {
		target->cgroup = options->cgroup
					 ? cgroup_open(options->cgroup, error)
					 : own_cgroup_create(&target->own_cgroup, command, error);
		TRY(target->cgroup);
	}
	return 0;
}

void target_deinit(struct target *target)
{
	vector_deinit(&target->tasks);
	id_map_deinit(&target->attached);
	vector_deinit(&target->descendants.members);
	tree_deinit(&target->tree);
	if (target->options)
		cleanup_close(&target->cgroup);
	own_cgroup_remove(&target->own_cgroup);
	id_map_deinit(&target->filter.processes);
	id_map_deinit(&target->members);
	duplicates_deinit(&target->duplicates);
	id_map_deinit(&target->seeder.mapped);
}

int target_fit_plan(const struct target *target, struct plan *plan, struct rings *rings)
{
	if (target->options->own_cgroup)
		return own_cgroup_note_limits(&target->own_cgroup, &plan->notes);
	CLEANUP(id_map_deinit) struct id_map counted = {0};
	size_t all = target->options->tree ? family_threads(&target->descendants) : 0;
	vector_for_each(task, &target->tasks) {
		all += id_map_find(&counted, task->pid) ? 0 : task->threads;
		TRY(id_map_set(&counted, task->pid, 0));
	}
	size_t chosen = target->options->target == TARGET_THREADS ? target->tasks.count : all;
	return all ? attach_fit_plan(plan, rings, chosen, all - MIN(chosen, all)) : 0;
}

static int open_threads(struct target *target, struct events *events, struct error *error)
{
	vector_for_each(task, &target->tasks) {
		TRY(events_open_thread(events, task->tid, SCOPE_TARGET_ANYWHERE, error));
		TRY(id_map_set(&target->attached, task->tid, task->pid));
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
	if (options->own_cgroup) {
		target->filter.capture = events->capture;
		target->filter.cgroup_name = basename(target->own_cgroup.path);
		return 0;
	}
	if (options->target == TARGET_COMMAND)
		return events_open_thread(events, (uint32_t)command, SCOPE_TARGET_ANYWHERE, error);

	bool threads = options->target == TARGET_THREADS;
	if (threads)
		TRY(open_threads(target, events, error));
	vector_for_each(task, &target->tasks)
		TRY(attach_process(events, task->pid,
				   threads ? SCOPE_SIBLINGS : SCOPE_TARGET_ANYWHERE,
				   &target->attached, &target->duplicates, error));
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

static int report_descendants(const struct target *target, struct capture *capture,
			      struct error *error)
{
	size_t count = target->descendants.members.count;
	if (!count)
		return 0;
	return note_announce(
		capture, error,
		"-p leaves out %s %s that the target had already started; add --tree to record %s too",
		units_count(count).text, count == 1 ? "process" : "processes",
		count == 1 ? "it" : "them");
}

static int attach_descendants(struct target *target, struct family *added, struct error *error)
{
	struct tree *tree = &target->tree;
	AUTO_VECTOR struct id_list roots = {0};
	TRY(list_processes(target, &roots, error));
	if (!target->options->tree) {
		TRY(report_descendants(target, tree->events->capture, error));
		return tree_attach_newborn(tree, &roots, &target->descendants, added, error);
	}
	TRY(tree_attach(tree, &roots, added, error));
	/* With --tree, the recording lasts as long as any of these. */
	vector_for_each(process, &added->members) {
		struct target_task task = {process->pid, process->pid, process->leader.start_time,
					   process->leader.threads};
		if (vector_append(&target->tasks, task))
			return error_no_memory(error);
	}
	return 0;
}

/* Seeds the processes as of `time`, and starts the events from `open.items[first]` on. */
static int start_added(struct target *target, const struct family *added, size_t first,
		       uint64_t time, struct error *error)
{
	vector_for_each(process, &added->members)
		TRY(seed_process(target, process->pid, time, error));
	tree_start_sampling(&target->tree, first, added);
	return 0;
}

static int begin_tree(struct target *target, struct events *events, struct error *error)
{
	target->tree = (struct tree){
		.events = events, .duplicates = &target->duplicates, .attached = &target->attached};
	AUTO_VECTOR struct family added = {0};
	TRY(attach_descendants(target, &added, error));
	/* A descendant may have gone unseen since its fork, so its seed must be newer than that. */
	return start_added(target, &added, 0, clock_now(), error);
}

int target_begin(struct target *target, struct events *events, struct error *error)
{
	/* Tracking comes first, so that whatever changes while /proc is read has a record. */
	uint64_t time = clock_now();
	events_start_tracking(events, 0);
	TRY(seed_all(target, time, error));
	if (target->options->target == TARGET_PROCESSES)
		TRY(begin_tree(target, events, error));
	else
		events_start_sampling(events, 0);
	if (!target->seeder.unreadable)
		return 0;
	return note_announce(
		events->capture, error,
		"the mappings of %zu of the processes may not be read, so their frames have no names; use sudo",
		target->seeder.unreadable);
}

int target_list_threads(const struct target *target, struct id_list *threads, struct error *error)
{
	vector_for_each(task, &target->tasks) {
		int result = target->options->target == TARGET_THREADS
				     ? vector_append(&threads->ids, task->tid)
				     : procfs_list_threads(task->pid, threads);
		if (result == -ENOMEM)
			return error_no_memory(error);
	}
	AUTO_VECTOR struct family descendants = {0};
	if (target->options->tree)
		TRY(find_descendants(target, &descendants, error));
	vector_for_each(process, &descendants.members)
		if (procfs_list_threads(process->pid, threads) == -ENOMEM)
			return error_no_memory(error);
	return 0;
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

/*
 * A child that may have gone unseen since its fork is seeded from /proc, with the fork's time.
 * Capture then ignores the record, which would give it a name and a state that are out of date.
 */
static int follow_fork(struct target *target, const struct perf_record *record, struct error *error)
{
	AUTO_VECTOR struct family added = {0};
	size_t first = target->tree.events->open.count;
	TRY(tree_take_fork(&target->tree, record, &added, error));
	return added.members.count ? start_added(target, &added, first, record->time, error) : 0;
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
	if (target->options->own_cgroup)
		return command_filter_admit(&target->filter, record, admitted);
	if (target->cgroup >= 0)
		TRY(follow_member(target, record, error));
	TRY(duplicates_admit(&target->duplicates, record, admitted));
	bool forked = *admitted && record->type == PERF_RECORD_FORK;
	return forked && target->tree.events ? follow_fork(target, record, error) : 0;
}

int target_prepare_end(struct target *target, struct error *error)
{
	return target->options->own_cgroup ? command_filter_locate_processes(&target->filter, error)
					   : 0;
}

int target_finish(const struct target *target, struct error *error)
{
	return target->options->own_cgroup
		       ? command_filter_report_departures(&target->filter, error)
		       : 0;
}

bool target_has_ended(struct target *target)
{
	if (target->options->target == TARGET_CGROUP) {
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
