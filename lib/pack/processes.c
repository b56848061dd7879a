#include "lib/pack/processes.h"

#include "base/cleanup.h"

static struct copied_process *find(const struct copied_processes *processes, uint32_t pid)
{
	const uint32_t *index = id_map_find(&processes->by_pid, pid);
	return index ? &processes->list.items[*index] : NULL;
}

static int remember(struct copied_processes *processes, const struct event_argv *argv)
{
	const uint32_t *known = id_map_find(&processes->by_pid, argv->pid);
	uint32_t index = known ? *known : (uint32_t)processes->list.count;
	if (!known) {
		TRY(vector_resize(&processes->list, index + 1ULL));
		TRY(id_map_set(&processes->by_pid, argv->pid, index));
	}
	struct copied_process *process = &processes->list.items[index];
	free(process->text);
	*process = (struct copied_process){strdup(argv->text), argv->truncated};
	return process->text ? 0 : -ENOMEM;
}

int copied_processes_follow(struct copied_processes *processes, const struct event *event)
{
	if (event->type == EVENT_ARGV)
		return remember(processes, &event->argv);
	const struct event_task *task = &event->task;
	bool starts_anew = event->type == EVENT_TASK &&
			   (task->reason == TASK_EXECUTED ||
			    (task->reason == TASK_FORKED && task->pid == event->tid));
	struct copied_process *process = starts_anew ? find(processes, task->pid) : NULL;
	if (process)
		free(TAKE(process->text));
	return 0;
}

bool copied_processes_take_unsent(struct copied_processes *processes, struct event_argv *argv)
{
	struct copied_process *process = find(processes, argv->pid);
	if (!process || !process->text)
		return false;
	free(processes->taken);
	argv->text = processes->taken = TAKE(process->text);
	argv->truncated = process->truncated;
	return true;
}

void copied_processes_deinit(struct copied_processes *processes)
{
	vector_for_each(process, &processes->list)
		free(process->text);
	vector_deinit(&processes->list);
	id_map_deinit(&processes->by_pid);
	free(TAKE(processes->taken));
}
