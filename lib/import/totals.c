#include "lib/import/totals.h"

#include "base/id_map.h"

int totals_add_source(struct totals *totals, struct event_source source, uint32_t *id,
		      struct error *error)
{
	if (totals->sources.count == EVENT_SOURCES_MAX)
		return error_set(error, E2BIG, "it names more than the limit of %d events",
				 EVENT_SOURCES_MAX);
	*id = source.id = source.leader = (uint32_t)totals->sources.count;
	/* The first weight that has a thread clears the second flag. */
	source.flags |= SOURCE_UNTIMED | SOURCE_WHOLE_STACKS;
	TRY(event_keep_text(&totals->texts, &source.name));
	TRY(event_keep_text(&totals->texts, &source.label));
	return vector_append(&totals->sources, source);
}

static int compare_threads(const struct totals_thread *a, const struct totals_thread *b)
{
	return COMPARE(a->tid, b->tid) ?: COMPARE(a->pid, b->pid) ?: COMPARE(a->comm, b->comm);
}

static int compare_totals(const void *first, const void *second)
{
	const struct total *a = first;
	const struct total *b = second;
	return compare_threads(&a->thread, &b->thread)
		       ?: COMPARE(id_map_key(a->source, a->stack), id_map_key(b->source, b->stack));
}

int totals_add(struct totals *totals, struct total total, struct error *error)
{
	const struct totals_thread *thread = &total.thread;
	uint64_t hash = hash_pair(hash_pair(id_map_key(thread->pid, thread->tid), thread->comm),
				  id_map_key(total.source, total.stack));
	struct total *sum = NULL;
	hash_index_for_each(probe, &totals->index, hash)
		if (!compare_totals(&totals->all.items[probe.id], &total))
			sum = &totals->all.items[probe.id];
	if (sum) {
		sum->count = add_saturating(sum->count, total.count);
		sum->period = add_saturating(sum->period, total.period);
	} else {
		TRY(hash_index_add(&totals->index, hash, (uint32_t)totals->all.count));
		TRY(vector_append(&totals->all, total));
		sum = vector_last(&totals->all);
	}
	if (sum->count > INT64_MAX || sum->period > INT64_MAX)
		return error_set(error, ERANGE, "the weights add up to more than 2^63");
	if (thread->comm || thread->pid || thread->tid)
		totals->sources.items[total.source].flags &= ~SOURCE_WHOLE_STACKS;
	return 0;
}

void totals_clear(struct totals *totals)
{
	totals->all.count = 0;
	/* Clearing the index would cost its whole size each time, however few weights came. */
	hash_index_deinit(&totals->index);
	totals->index = (struct hash_index){0};
}

/* `before` is the thread that was sent last, or NULL. */
static struct event_task task_of(const struct totals *totals, const struct totals_thread *thread,
				 const struct totals_thread *before)
{
	struct event_task task = {.pid = thread->pid,
				  .comm = string_pool_text(&totals->texts, thread->comm)};
	if (!thread->comm)
		task.comm = totals->program ? totals->program : "[unknown]";
	/* Threads that have no id all get 0, and each replaces the one before. */
	if (!thread->tid)
		task.reason = TASK_FORKED;
	else if (before && before->tid == thread->tid)
		task.reason = before->pid == thread->pid ? TASK_RENAMED : TASK_FORKED;
	return task;
}

int totals_send(struct totals *totals, const struct event_sink *sink, uint64_t time,
		struct error *error)
{
	vector_for_each(source, &totals->sources)
		TRY(event_send(sink, &(struct event){EVENT_SOURCE, .source = *source}, error));
	vector_sort(&totals->all, compare_totals);
	const struct totals_thread *before = NULL;
	vector_for_each(total, &totals->all) {
		struct event event = {EVENT_TASK, total->thread.tid, EVENT_NO_CPU, time,
				      .task = task_of(totals, &total->thread, before)};
		if (!before || compare_threads(before, &total->thread))
			TRY(event_send(sink, &event, error));
		before = &total->thread;
		event.type = EVENT_SAMPLE;
		event.sample =
			(struct event_sample){total->source, total->stack, .count = total->count,
					      .period = total->period};
		TRY(event_send(sink, &event, error));
	}
	return 0;
}

void totals_deinit(struct totals *totals)
{
	string_pool_deinit(&totals->texts);
	vector_deinit(&totals->sources);
	vector_deinit(&totals->all);
	hash_index_deinit(&totals->index);
}
