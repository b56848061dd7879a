#include "report/analysis/processes.h"

#include "report/analysis/threads.h"

/* What is known of a process while the list is made. There is one for each thread, mostly unused.
 */
struct life {
	uint32_t span; /* in which it was last announced; 0 if the thread is not its `process` */
	uint32_t thread_count;
	uint64_t main_exit; /* of its latest main thread, or 0 */
	uint64_t last_exit;
	uint64_t last_seen; /* of the threads that did not exit */
	struct process_times times;
	bool is_listed;
	/* These link the listed ones, by thread. */
	uint32_t parent;
	uint32_t first_child;
	uint32_t next_sibling;
	uint32_t index; /* in the list */
};

struct lister {
	struct life *lives;
	struct processes *processes;
	const struct profile *profile;
	struct replay_position at;
};

void process_times_add(struct process_times *sum, const struct process_times *part)
{
	sum->wall = add_saturating(sum->wall, part->wall);
	sum->running = add_saturating(sum->running, part->running);
	sum->on_path = add_saturating(sum->on_path, part->on_path);
	sum->has_wall |= part->has_wall;
	sum->has_running |= part->has_running;
}

static int take_event(void *context, const struct replay_event *taken, struct error *error UNUSED)
{
	const struct lister *lister = context;
	const struct recording *recording = lister->profile->recording;
	if (taken->event->type == EVENT_TASK && taken->event->task.reason != TASK_OUTSIDE &&
	    taken->thread < lister->profile->threads.count && taken->event->task.pid)
		lister->lives[recording->threads.items[taken->thread].process].span =
			lister->at.span;
	return commands_take(&lister->processes->commands, recording, taken);
}

static void add_thread(const struct lister *lister, uint32_t index, uint64_t path_ns)
{
	const struct recording_thread *is = &lister->profile->recording->threads.items[index];
	const struct profile_thread *thread = &lister->profile->threads.items[index];
	struct life *life = &lister->lives[is->process];
	life->thread_count++;
	if (is->tid == is->pid)
		life->main_exit = is->exited;
	life->last_exit = MAX(life->last_exit, is->exited);
	life->last_seen = MAX(life->last_seen, is->exited ? 0 : thread->end);
	bool has_switches = profile_thread_life(thread) && lister->profile->recording->has_switches;
	uint64_t running = has_switches ? thread->time[TASK_RUNNING] : thread->sampled_ns;
	process_times_add(&life->times,
			  &(struct process_times){.running = running,
						  .on_path = path_ns,
						  .has_running = has_switches || running});
}

static const struct command *first_command(const struct lister *lister, uint32_t thread)
{
	return commands_find(&lister->processes->commands, lister->profile->recording, thread, 0);
}

/* Fills in when it lived. Gives false if that is outside --time. */
static bool measure_life(const struct lister *lister, uint32_t thread, struct process *process)
{
	const struct recording *recording = lister->profile->recording;
	const struct life *life = &lister->lives[thread];
	const struct recording_span *span = &recording->spans.items[life->span - 1];
	struct time_window window = selection_window(lister->profile->selection, span);
	const struct command *first = first_command(lister, thread);
	bool has_exited = life->main_exit && life->last_seen <= life->last_exit;
	/* Other tools need not record exits. Where there are switches, they show when one was lost.
	 */
	bool ends_when_last_seen = recording->inputs.items[0].imported ||
				   (recording->has_switches && life->last_seen &&
				    !lister->profile->selection->cpus.cpus.count &&
				    !lister->profile->selection->min_wait);
	uint64_t end = has_exited	     ? life->last_exit
		       : ends_when_last_seen ? life->last_seen
					     : span->end;
	end = MAX(end, first->start);
	process->start = MAX(first->start, window.from);
	process->was_running = first->start < window.from || first->reason == TASK_PRESENT;
	process->command =
		commands_find(&lister->processes->commands, recording, thread, window.to);
	process->ended_later = has_exited && end > window.to;
	process->unfinished = !has_exited || process->ended_later;
	process->times = life->times;
	process->times.wall = MAX(MIN(end, window.to), process->start) - process->start;
	process->times.has_wall = process->times.wall || has_exited;
	return first->start < window.to && end >= window.from;
}

static int choose_listed(const struct lister *lister)
{
	const struct profile *profile = lister->profile;
	bool by_task =
		selection_is_by_task(profile->selection) || profile->selection->cpus.cpus.count;
	AUTO_VECTOR struct thread_list selected = {0};
	if (by_task)
		TRY(thread_list_build(&selected, profile));
	vector_for_each(thread, &selected.threads) {
		size_t index = (size_t)(*thread - profile->threads.items);
		lister->lives[profile->recording->threads.items[index].process].is_listed = true;
	}
	for (uint32_t thread = 0; thread < profile->threads.count; thread++) {
		struct life *life = &lister->lives[thread];
		life->is_listed = life->span && (life->is_listed || !by_task) &&
				  measure_life(lister, thread, &(struct process){0});
	}
	return 0;
}

/* Gives the first root. A parent has a lower index than its children. */
static uint32_t link_tree(const struct lister *lister)
{
	struct life *lives = lister->lives;
	uint32_t count = (uint32_t)lister->profile->threads.count, root = PROFILE_NONE;
	for (uint32_t thread = 0; thread < count; thread++) {
		uint32_t parent = recording_parent(lister->profile->recording, thread);
		lives[thread].parent = parent >= thread		 ? PROFILE_NONE
				       : lives[parent].is_listed ? parent
								 : lives[parent].parent;
		lives[thread].first_child = PROFILE_NONE;
	}
	for (uint32_t thread = count; thread--;) {
		struct life *life = &lives[thread];
		uint32_t *first =
			life->parent == PROFILE_NONE ? &root : &lives[life->parent].first_child;
		if (life->is_listed) {
			life->next_sibling = *first;
			*first = thread;
		}
	}
	return root;
}

static int list_process(const struct lister *lister, uint32_t thread)
{
	struct processes *processes = lister->processes;
	const struct recording *recording = lister->profile->recording;
	struct life *life = &lister->lives[thread];
	uint32_t forker = recording_parent(recording, thread);
	struct process process = {
		.thread = thread,
		.pid = recording->threads.items[thread].pid,
		.parent_pid = forker == RECORDING_NONE ? 0 : recording->threads.items[forker].pid,
		.parent = life->parent == PROFILE_NONE ? PROFILE_NONE
						       : lister->lives[life->parent].index,
		.thread_count = life->thread_count,
	};
	if (process.parent != PROFILE_NONE)
		process.depth = processes->all.items[process.parent].depth + 1;
	(void)measure_life(lister, thread, &process);
	life->index = (uint32_t)processes->all.count;
	return vector_append(&processes->all, process);
}

/* The next in the order of the list. A chain of forks may be too deep for recursion. */
static uint32_t next_listed(const struct life *lives, uint32_t thread)
{
	if (lives[thread].first_child != PROFILE_NONE)
		return lives[thread].first_child;
	while (thread != PROFILE_NONE && lives[thread].next_sibling == PROFILE_NONE)
		thread = lives[thread].parent;
	return thread == PROFILE_NONE ? PROFILE_NONE : lives[thread].next_sibling;
}

int processes_find(struct processes *processes, const struct profile *profile,
		   const uint64_t *path_ns, struct error *error)
{
	AUTO_FREE struct life *lives = calloc(profile->threads.count + 1, sizeof(*lives));
	if (!lives)
		return -ENOMEM;
	struct lister lister = {lives, processes, .profile = profile};
	const struct replay_consumer consumer = {
		.event = take_event, .context = &lister, .position = &lister.at};
	TRY(recording_replay(profile->recording, profile->selection, &consumer, error));
	processes->has_path = path_ns;
	for (uint32_t thread = 0; thread < profile->threads.count; thread++)
		add_thread(&lister, thread, path_ns ? path_ns[thread] : 0);
	TRY(choose_listed(&lister));
	for (uint32_t thread = link_tree(&lister); thread != PROFILE_NONE;
	     thread = next_listed(lives, thread))
		TRY(list_process(&lister, thread));
	return 0;
}

void processes_deinit(struct processes *processes)
{
	commands_deinit(&processes->commands);
	vector_deinit(&processes->all);
}
