#include "lib/recording/threads.h"

#include "base/text.h"
#include "base/units.h"

/* When a process exits, the kernel ends its other threads within this time of its leader. */
#define GROUP_EXIT_TIME (100 * NS_PER_MS)

void thread_table_deinit(struct thread_table *table)
{
	vector_deinit(&table->facts);
	id_map_deinit(&table->latest);
	id_map_deinit(&table->processes);
	buffer_deinit(&table->text);
}

static bool has_id(const id_list *ids, uint32_t id)
{
	vector_for_each(wanted, ids)
		if (*wanted == id)
			return true;
	return ids->count == 0;
}

static int rename_thread(struct thread_table *table, uint32_t index, const char *comm)
{
	const struct selection *selection = table->selection;
	struct recording_thread *thread = &table->recording->threads.items[index];
	if (!comm || !*comm)
		comm = thread->comm ? thread->comm : thread->tid ? "[unknown]" : "swapper";
	buffer_clear(&table->text);
	text_add_frame_name(&table->text, comm);
	const char *shown = string_pool_copy(&table->recording->strings, buffer_text(&table->text));
	if (!shown || table->text.failed)
		return -ENOMEM;
	thread->comm = shown;
	table->facts.items[index].selected = has_id(&selection->pids, thread->pid) &&
					     has_id(&selection->tids, thread->tid) &&
					     selection_has_comm(selection, comm, shown);
	return 0;
}

/* After a gap in a recording, a thread that is stated again is the one that had its tid before. */
static bool resumes(const struct thread_table *table, uint32_t index, uint32_t span,
		    const struct event *event)
{
	const struct thread_facts *facts = &table->facts.items[index];
	return event->type == EVENT_TASK && event->task.reason == TASK_PRESENT && !facts->exited &&
	       facts->span != span && table->recording->threads.items[index].pid == event->task.pid;
}

/* Fills in the creator and the process of a new thread, which is to have `index`. */
static int find_family(struct thread_table *table, uint32_t recorder, const struct event *event,
		       uint32_t index, struct recording_thread *thread)
{
	const struct event_task *task = &event->task;
	if (event->type != EVENT_TASK || !task->pid)
		return 0;
	bool is_forked = task->reason == TASK_FORKED;
	const uint32_t *creator =
		id_map_find(&table->latest, id_map_key(recorder, task->parent_tid));
	if (is_forked && task->parent_tid && creator)
		thread->creator = *creator;
	uint64_t key = id_map_key(recorder, task->pid);
	const uint32_t *process = id_map_find(&table->processes, key);
	/* A second main thread is of a new process with an old pid, unless an exec made it. */
	bool is_leader = task->pid == event->tid;
	bool takes_over = is_leader && task->reason == TASK_EXECUTED;
	struct recording_thread *first =
		process ? &table->recording->threads.items[*process] : NULL;
	if (!first ||
	    (is_leader && !takes_over && (is_forked || first->exits.leader != RECORDING_NONE)))
		return id_map_set(&table->processes, key, index);
	thread->process = *process;
	if (takes_over) {
		thread->creator = first->exits.thread;
		first->exits.leader = RECORDING_NONE;
	}
	return 0;
}

static int add_new(struct thread_table *table, uint32_t recorder, const struct event *event)
{
	uint32_t index = (uint32_t)table->recording->threads.count;
	struct recording_thread thread = {
		.tid = event->tid,
		.creator = RECORDING_NONE,
		.process = index,
		.exits = {RECORDING_NONE, RECORDING_NONE, RECORDING_NONE, RECORDING_NONE},
	};
	TRY(find_family(table, recorder, event, index, &thread));
	TRY(vector_append(&table->recording->threads, thread));
	TRY(vector_append(&table->facts, (struct thread_facts){0}));
	return id_map_set(&table->latest, id_map_key(recorder, event->tid), index);
}

int thread_table_add(struct thread_table *table, uint32_t span, const struct event *event,
		     uint32_t *thread)
{
	struct recording *recording = table->recording;
	*thread = 0;
	if (recording->options.follower && recording->threads.count)
		return 0;
	uint32_t recorder = recording->spans.items[span - 1].recorder;
	const uint32_t *latest = id_map_find(&table->latest, id_map_key(recorder, event->tid));
	if (latest && resumes(table, *latest, span, event)) {
		*thread = *latest;
	} else {
		*thread = (uint32_t)recording->threads.count;
		TRY(add_new(table, recorder, event));
	}
	table->facts.items[*thread].span = span;
	if (event->type != EVENT_TASK)
		return rename_thread(table, *thread, NULL);
	recording->threads.items[*thread].pid = event->task.pid;
	return rename_thread(table, *thread, event->task.comm);
}

/*
 * A process ends with its last thread. But the threads that are killed as it exits decided nothing,
 * so its leader stands for it unless the others went on without the leader.
 */
static void note_exit(struct recording *recording, uint32_t index, uint64_t time)
{
	struct recording_thread *threads = recording->threads.items;
	struct recording_exits *exits = &threads[threads[index].process].exits;
	threads[index].exited = time;
	exits->thread = index;
	if (threads[index].tid == threads[index].pid)
		exits->leader = index;
	else if (exits->leader == RECORDING_NONE ||
		 time <= add_saturating(threads[exits->leader].exited, GROUP_EXIT_TIME))
		return;
	exits->ending = index;
	uint32_t parent = recording_parent(recording, index);
	if (parent != RECORDING_NONE)
		threads[parent].exits.child = index;
}

int thread_table_update(struct thread_table *table, uint32_t thread, const struct event *event)
{
	struct thread_facts *facts = &table->facts.items[thread];
	/* A thread that runs on after its exit, to free its memory, is announced to exit twice. */
	if (event->type == EVENT_EXIT && !facts->exited)
		note_exit(table->recording, thread, event->time);
	facts->exited |= event->type == EVENT_EXIT;
	if (event->type == EVENT_TASK_TIMES && event->time > event->task_times.since) {
		facts->kernel_life += event->time - event->task_times.since;
		facts->kernel_running += event->task_times.running;
	}
	if (event->type != EVENT_TASK || table->recording->options.follower)
		return 0;
	if (event->task.pid)
		table->recording->threads.items[thread].pid = event->task.pid;
	return rename_thread(table, thread, event->task.comm);
}

void thread_table_mark_unwatched(struct thread_table *table, uint32_t span)
{
	for (size_t i = 0; i < table->facts.count; i++)
		table->recording->threads.items[i].unwatched |= table->facts.items[i].span == span;
}

/* If the kernel counted no more running time than we saw, the thread never ran anywhere else. */
static bool stayed_in_sight(const struct thread_facts *facts)
{
	uint64_t slack = facts->life / 100 + NS_PER_MS;
	return facts->kernel_life && facts->kernel_life >= facts->life - facts->life / 10 &&
	       facts->kernel_running <= add_saturating(facts->running, slack);
}

void thread_table_finish(struct thread_table *table)
{
	for (size_t i = 0; i < table->facts.count; i++)
		if (!table->facts.items[i].left_sight && stayed_in_sight(&table->facts.items[i]))
			table->recording->threads.items[i].unwatched = false;
}
