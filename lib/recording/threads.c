#include "lib/recording/threads.h"

#include "base/text.h"
#include "base/units.h"

void thread_table_deinit(struct thread_table *table)
{
	vector_deinit(&table->facts);
	id_map_deinit(&table->latest);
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

int thread_table_add(struct thread_table *table, uint32_t span, const struct event *event,
		     uint32_t *thread)
{
	struct recording *recording = table->recording;
	*thread = 0;
	if (recording->options.follower && recording->threads.count)
		return 0;
	uint64_t key = id_map_key(recording->spans.items[span - 1].recorder, event->tid);
	const uint32_t *latest = id_map_find(&table->latest, key);
	if (latest && resumes(table, *latest, span, event)) {
		*thread = *latest;
	} else {
		*thread = (uint32_t)recording->threads.count;
		TRY(vector_append(&recording->threads,
				  (struct recording_thread){.tid = event->tid}));
		TRY(vector_append(&table->facts, (struct thread_facts){0}));
		TRY(id_map_set(&table->latest, key, *thread));
	}
	table->facts.items[*thread].span = span;
	if (event->type != EVENT_TASK)
		return rename_thread(table, *thread, NULL);
	recording->threads.items[*thread].pid = event->task.pid;
	return rename_thread(table, *thread, event->task.comm);
}

int thread_table_update(struct thread_table *table, uint32_t thread, const struct event *event)
{
	struct thread_facts *facts = &table->facts.items[thread];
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
