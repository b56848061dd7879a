#include "lib/recording/slice_filter.h"

static int compare_slices(const void *first, const void *second)
{
	const struct slice *a = first, *b = second;
	return a->span != b->span ? COMPARE(a->span, b->span) : COMPARE(a->start, b->start);
}

struct sorter slices_create(void)
{
	return SORTER_OF(struct slice, compare_slices);
}

static int enqueue(struct slice_filter *filter, const struct slice *slice)
{
	if (slice->thread >= filter->queues.count)
		TRY(vector_resize(&filter->queues, slice->thread + 1ULL));
	struct slice_queue *queue = &filter->queues.items[slice->thread];
	if (queue->done > queue->slices.count / 2) {
		queue->slices.count -= queue->done;
		memmove(queue->slices.items, queue->slices.items + queue->done,
			queue->slices.count * sizeof(*slice));
		queue->done = 0;
	}
	return vector_append(&queue->slices, *slice);
}

int slice_filter_advance(struct slice_filter *filter, uint32_t span, uint64_t time,
			 struct error *error)
{
	const struct slice reached = {.span = span, .start = time};
	for (const struct slice *slice;
	     (slice = sorter_item(filter->list)) && compare_slices(slice, &reached) <= 0;) {
		TRY(enqueue(filter, slice));
		TRY(sorter_step(filter->list, error));
	}
	return 0;
}

bool slice_filter_covers(const struct slice_filter *filter, uint32_t thread, uint64_t time)
{
	if (thread >= filter->queues.count)
		return false;
	const struct slice_queue *queue = &filter->queues.items[thread];
	for (size_t i = queue->done; i < queue->slices.count; i++)
		if (time < queue->slices.items[i].end)
			return time >= queue->slices.items[i].start;
	return false;
}

bool slice_filter_next(struct slice_filter *filter, uint32_t thread, uint64_t *from, uint64_t to,
		       struct slice *part)
{
	if (thread >= filter->queues.count)
		return false;
	struct slice_queue *queue = &filter->queues.items[thread];
	while (queue->done < queue->slices.count && queue->slices.items[queue->done].end <= *from)
		queue->done++;
	if (queue->done == queue->slices.count)
		return false;
	*part = queue->slices.items[queue->done];
	part->start = MAX(part->start, *from);
	*from = part->end = MIN(part->end, to);
	return part->start < part->end;
}

void slice_filter_deinit(struct slice_filter *filter)
{
	vector_for_each(queue, &filter->queues)
		vector_deinit(&queue->slices);
	vector_deinit(&filter->queues);
}
