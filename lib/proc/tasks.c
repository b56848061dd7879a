#include "proc/tasks.h"

struct proc_process *proc_find_process(const struct proc_tasks *tasks, uint32_t pid)
{
	const uint32_t *index = id_map_find(&tasks->by_pid, pid);
	return index ? tasks->processes.items[*index] : NULL;
}

/*
 * Removes the id `gone` from an index, and gives its position in the vector to the id `last`.
 * Returns that position.
 */
static uint32_t hand_over(struct id_map *index, uint32_t gone, uint32_t last)
{
	uint32_t place = *id_map_find(index, gone);
	*id_map_find(index, last) = place;
	id_map_remove(index, gone);
	return place;
}

static void remove_process(struct proc_tasks *tasks, struct proc_process *process)
{
	struct proc_process *last = tasks->processes.items[--tasks->processes.count];
	tasks->processes.items[hand_over(&tasks->by_pid, process->pid, last->pid)] = last;
	proc_space_deinit(&process->space);
	free(process->command_line.text);
	free(process);
}

static struct proc_process *add_process(struct proc_tasks *tasks, uint32_t pid,
					const struct proc_process *parent)
{
	size_t count = tasks->processes.count;
	struct proc_process *process = calloc(1, sizeof(*process));
	if (!process || vector_reserve(&tasks->processes, count + 1) < 0 ||
	    id_map_set(&tasks->by_pid, pid, (uint32_t)count) < 0) {
		free(process);
		return NULL;
	}
	tasks->processes.items[tasks->processes.count++] = process;
	process->pid = pid;
	process->image = ++tasks->images;
	process->has_program = parent && parent->has_program;
	process->has_interpreter = parent && parent->has_interpreter;
	if (parent)
		proc_space_fork(&process->space, &parent->space);
	process->pruned_generation = process->space.generation;
	return process;
}

int proc_add_thread(struct proc_tasks *tasks, struct proc_thread *thread, uint32_t pid,
		    const struct proc_process *parent)
{
	size_t count = tasks->threads.count;
	TRY(vector_reserve(&tasks->threads, count + 1));
	TRY(id_map_set(&tasks->by_tid, thread->tid, (uint32_t)count));
	thread->process = proc_find_process(tasks, pid);
	if (!thread->process)
		thread->process = add_process(tasks, pid, parent);
	if (!thread->process) {
		id_map_remove(&tasks->by_tid, thread->tid);
		return -ENOMEM;
	}
	thread->process->threads++;
	tasks->threads.items[tasks->threads.count++] = thread;
	return 0;
}

void proc_remove_thread(struct proc_tasks *tasks, struct proc_thread *thread)
{
	struct proc_thread *last = tasks->threads.items[--tasks->threads.count];
	tasks->threads.items[hand_over(&tasks->by_tid, thread->tid, last->tid)] = last;
	if (--thread->process->threads == 0)
		remove_process(tasks, thread->process);
	thread->process = NULL;
}

void proc_name_thread(struct proc_thread *thread, const char *comm)
{
	size_t length = strnlen(comm, sizeof(thread->comm) - 1);
	memmove(thread->comm, comm, length);
	thread->comm[length] = '\0';
}

void proc_exec(struct proc_tasks *tasks, struct proc_process *process)
{
	proc_space_deinit(&process->space);
	process->image = ++tasks->images;
	process->has_program = process->has_interpreter = false;
}

struct dated_process {
	uint64_t image;
	uint32_t pid;
};

static int compare_newest_first(const void *first, const void *second)
{
	const struct dated_process *a = first, *b = second;
	return COMPARE(b->image, a->image);
}

int proc_list_newest(const struct proc_tasks *tasks, uint32_t *pids, size_t max)
{
	AUTO_VECTOR struct {
		VECTOR(struct dated_process) all;
	} dated = {0};
	vector_for_each(process, &tasks->processes)
		TRY(vector_append(&dated.all,
				  (struct dated_process){(*process)->image, (*process)->pid}));
	vector_sort(&dated.all, compare_newest_first);
	size_t count = MIN(dated.all.count, max);
	for (size_t i = 0; i < count; i++)
		pids[i] = dated.all.items[i].pid;
	return (int)count;
}

void proc_tasks_deinit(struct proc_tasks *tasks)
{
	vector_deinit(&tasks->threads);
	vector_deinit(&tasks->processes);
	id_map_deinit(&tasks->by_tid);
	id_map_deinit(&tasks->by_pid);
}
