#include "lib/capture/pruning.h"

#include "base/units.h"

/* It also leaves a program that moves its code to huge pages the time to put it back. */
#define ROUND_INTERVAL (250 * NS_PER_MS)
#define PROCESS_INTERVAL (10 * NS_PER_S)

enum {
	CHANGES_MAX = 256,  /* after this many mappings, a process does not wait for its interval */
	BUDGET_SHARE = 100, /* listing takes at most this part of the time */
};

static int apply(const struct code_listing *listing, struct proc_process *process)
{
	struct proc_space *space = &process->space;
	const struct capture_range *code = listing->code.ranges.items;
	size_t at = 0, count = listing->code.ranges.count;
	uint64_t generation = space->generation, address = 0;
	for (const struct proc_region *region; (region = proc_space_next(space, address));) {
		address = region->end;
		while (at < count && code[at].end <= region->start)
			at++;
		bool is_listed = at < count && code[at].start < region->end;
		if (!is_listed && region->generation <= listing->generation)
			TRY(proc_space_unmap(space, region->start, region->end));
	}
	/* These changes are not the process's own. */
	process->pruned_generation += space->generation - generation;
	return 0;
}

static bool is_due(const struct thread *thread, uint64_t now)
{
	struct proc_process *process = thread->task.process;
	if (thread->life != THREAD_ALIVE || !process->space.root)
		return false;
	if (!process->pruned_at)
		process->pruned_at = thread->born;
	/* A process that has not run has unmapped nothing. */
	return process->space.generation - process->pruned_generation >= CHANGES_MAX ||
	       (thread->last_seen >= process->pruned_at &&
		now >= process->pruned_at + PROCESS_INTERVAL);
}

static int ask(struct pruning *pruning, const struct capture_host *host,
	       const struct proc_thread *task, uint64_t now)
{
	struct proc_process *process = task->process;
	process->pruned_at = now;
	process->pruned_generation = process->space.generation;
	TRY(vector_reserve(&pruning->listings, pruning->listings.count + 1));
	struct code_listing listing = {.pid = process->pid,
				       .image = process->image,
				       .generation = process->space.generation};
	if (host->list_code(host->context, process->pid, task->tid, &listing.code))
		pruning->listings.items[pruning->listings.count++] = listing;
	else
		vector_deinit(&listing.code.ranges);
	return 0;
}

int pruning_poll(struct pruning *pruning, const struct capture_host *host, struct proc_tasks *tasks,
		 uint64_t horizon)
{
	if (!host->list_code || horizon < pruning->due)
		return 0;
	vector_for_each(listing, &pruning->listings) {
		struct proc_process *process = proc_find_process(tasks, listing->pid);
		if (process && process->image == listing->image)
			TRY(apply(listing, process));
	}
	pruning_deinit(pruning);

	uint64_t began = host->now(), spent = 0;
	vector_for_each(task, &tasks->threads) {
		if (spent * BUDGET_SHARE >= ROUND_INTERVAL || !is_due(thread_of(*task), horizon))
			continue;
		TRY(ask(pruning, host, *task, horizon));
		spent = host->now() - began;
	}
	/* Listing may seem slow only because we were preempted, so the pause for it is limited. */
	uint64_t pause = MIN(MAX(spent * BUDGET_SHARE, ROUND_INTERVAL), PROCESS_INTERVAL);
	pruning->due = began + spent + pause;
	return 0;
}

void pruning_deinit(struct pruning *pruning)
{
	vector_for_each(listing, &pruning->listings)
		vector_deinit(&listing->code.ranges);
	vector_deinit(&pruning->listings);
}
