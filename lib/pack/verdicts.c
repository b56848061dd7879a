#include "lib/pack/verdicts.h"

struct verdict_queue {
	VECTOR(struct verdict) all;
	size_t forgotten; /* at the front of `all` */
};

static int compare_starts(const void *first, const void *second)
{
	const struct verdict *a = first, *b = second;
	return a->span != b->span ? COMPARE(a->span, b->span) : COMPARE(a->start, b->start);
}

/* Empty intervals go first, so that a thread's verdicts are in order of their ends too. */
static int compare_verdicts(const void *first, const void *second)
{
	const struct verdict *a = first, *b = second;
	return compare_starts(a, b) ?: COMPARE(a->end, b->end);
}

int verdicts_init(struct verdicts *verdicts, size_t thread_count)
{
	verdicts->ahead = SORTER_OF(struct verdict, compare_verdicts);
	return vector_resize(&verdicts->reached, thread_count);
}

void verdicts_deinit(struct verdicts *verdicts)
{
	sorter_deinit(&verdicts->ahead);
	vector_for_each(queue, &verdicts->reached)
		vector_deinit(&queue->all);
	vector_deinit(&verdicts->reached);
}

int verdicts_advance(struct verdicts *verdicts, uint32_t span, uint64_t time, struct error *error)
{
	const struct verdict now = {.span = span, .start = time};
	verdicts->span = span;
	for (const struct verdict *next;
	     (next = sorter_item(&verdicts->ahead)) && compare_starts(next, &now) <= 0;) {
		struct verdict_queue *queue = &verdicts->reached.items[next->thread];
		TRY(vector_append(&queue->all, *next));
		TRY(sorter_step(&verdicts->ahead, error));
	}
	return 0;
}

void verdicts_forget(struct verdicts *verdicts, uint32_t thread, uint64_t time)
{
	if (thread >= verdicts->reached.count)
		return;
	struct verdict_queue *queue = &verdicts->reached.items[thread];
	struct verdict *all = queue->all.items;
	while (queue->forgotten < queue->all.count &&
	       (all[queue->forgotten].span < verdicts->span || all[queue->forgotten].end < time))
		queue->forgotten++;
	if (2 * queue->forgotten < queue->all.count)
		return;
	queue->all.count -= queue->forgotten;
	if (queue->all.count)
		memmove(all, all + queue->forgotten, queue->all.count * sizeof(*all));
	else
		vector_deinit(&queue->all);
	queue->forgotten = 0;
}

const struct verdict *verdicts_find(const struct verdicts *verdicts, uint32_t thread, uint64_t time)
{
	if (thread >= verdicts->reached.count)
		return NULL;
	const struct verdict_queue *queue = &verdicts->reached.items[thread];
	const struct verdict *all = queue->all.items;
	size_t low = queue->forgotten, high = queue->all.count;
	while (low < high) {
		size_t middle = low + (high - low) / 2;
		if (all[middle].span < verdicts->span || all[middle].end <= time)
			low = middle + 1;
		else
			high = middle;
	}
	return low < queue->all.count && all[low].start <= time ? &all[low] : NULL;
}
