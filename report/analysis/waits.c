#include "report/analysis/waits.h"

#include "base/id_map.h"

enum {
	/* A waker's wait explains another only if it covers this share of it. */
	EXPLAINING_PERCENT = 20
};

static int compare_by_thread(const void *first, const void *second)
{
	const struct sched_interval *a = first, *b = second;
	if (a->thread != b->thread)
		return COMPARE(a->thread, b->thread);
	return a->start != b->start ? COMPARE(a->start, b->start) : COMPARE(a->end, b->end);
}

static bool follows(const struct sched_interval *before, const struct sched_interval *after)
{
	return before->thread == after->thread && before->end == after->start;
}

static void join_continued(struct wait_index *index)
{
	size_t kept = 0;
	vector_for_each(wait, &index->waits) {
		struct sched_interval *last = kept ? &index->waits.items[kept - 1] : NULL;
		if (last && wait->cause == SCHED_CONTINUED && follows(last, wait)) {
			last->end = wait->end;
			last->waker = wait->waker;
			last->unfinished = wait->unfinished;
			last->stack = last->stack ? last->stack : wait->stack;
		} else {
			index->waits.items[kept++] = *wait;
		}
	}
	index->waits.count = kept;
}

static int take_interval(void *context, const struct sched_interval *interval)
{
	struct wait_index *index = context;
	return sched_is_wait(interval->state) ? vector_append(&index->waits, *interval) : 0;
}

int wait_index_build(struct wait_index *index, const struct profile_matcher *matcher,
		     struct error *error)
{
	index->matcher = matcher;
	TRY(timeline_replay(matcher->profile,
			    &(struct timeline_consumer){index, .interval = take_interval}, error));
	vector_sort(&index->waits, compare_by_thread);
	join_continued(index);
	return 0;
}

bool wait_passes_filters(const struct wait_index *index, const struct sched_interval *wait)
{
	return profile_matcher_keeps(index->matcher, wait->thread, wait->state, wait->stack, 0);
}

const struct sched_interval *wait_queue_after(const struct wait_index *index,
					      const struct sched_interval *sleep)
{
	const struct sched_interval *next = sleep + 1;
	if (next == index->waits.items + index->waits.count)
		return NULL;
	return next->cause == SCHED_WOKEN && follows(sleep, next) ? next : NULL;
}

static int compare_longest_first(const void *first, const void *second)
{
	const struct sched_interval *a = *(const struct sched_interval *const *)first;
	const struct sched_interval *b = *(const struct sched_interval *const *)second;
	return wait_length(a) != wait_length(b) ? COMPARE(wait_length(b), wait_length(a))
						: COMPARE(a, b);
}

int wait_index_longest(const struct wait_index *index, size_t limit, size_t alike_max,
		       struct wait_list *list)
{
	AUTO_VECTOR struct wait_list all = {0};
	vector_for_each(wait, &index->waits)
		if (wait_length(wait) && wait_passes_filters(index, wait))
			TRY(vector_append(&all.waits, wait));
	vector_sort(&all.waits, compare_longest_first);

	CLEANUP(id_map_deinit) struct id_map taken = {0};
	for (size_t i = 0; i < all.waits.count && list->waits.count < limit; i++) {
		const struct sched_interval *wait = all.waits.items[i];
		const char *comm = index->matcher->profile->threads.items[wait->thread].comm;
		uint64_t kind = hash_pair((uintptr_t)comm,
					  wait->state == TASK_RUNNABLE ? UINT64_MAX : wait->stack);
		const uint32_t *known = id_map_find(&taken, kind);
		uint32_t alike = known ? *known : 0;
		if (alike >= alike_max)
			continue;
		TRY(id_map_set(&taken, kind, alike + 1));
		TRY(vector_append(&list->waits, wait));
	}
	return 0;
}

/* The position of the thread's first wait that ends after `time`, or of whatever follows it. */
static size_t first_ending_after(const struct wait_index *index, uint32_t thread, uint64_t time)
{
	size_t low = 0, high = index->waits.count;
	while (low < high) {
		size_t middle = low + (high - low) / 2;
		const struct sched_interval *wait = &index->waits.items[middle];
		if (wait->thread < thread || (wait->thread == thread && wait->end <= time))
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* The thread's wait that takes up the most of the span. Its `wait` is NULL if there is none. */
static struct wait_link longest_within(const struct wait_index *index, uint32_t thread,
				       uint64_t start, uint64_t end)
{
	struct wait_link best = {0};
	for (size_t i = first_ending_after(index, thread, start); i < index->waits.count; i++) {
		const struct sched_interval *wait = &index->waits.items[i];
		if (wait->thread != thread || wait->start >= end)
			break;
		uint64_t from = MAX(wait->start, start), to = MIN(wait->end, end);
		if (to > from && to - from > best.overlap)
			best = (struct wait_link){wait, to - from};
	}
	return best;
}

struct wait_chain wait_chain_behind(const struct wait_index *index,
				    const struct sched_interval *wait)
{
	struct wait_chain chain = {0};
	uint64_t start = wait->start, end = wait->end;
	while (chain.count < WAIT_CHAIN_MAX && wait->state != TASK_RUNNABLE &&
	       wait->waker.kind == SCHED_WAKER_TASK && wait->waker.thread != SCHED_NO_THREAD &&
	       wait->waker.thread != wait->thread) {
		struct wait_link link = longest_within(index, wait->waker.thread, start, end);
		if (!link.wait || link.overlap < (end - start) / 100 * EXPLAINING_PERCENT)
			break;
		chain.links[chain.count++] = link;
		wait = link.wait;
		start = MAX(start, wait->start);
		end = MIN(end, wait->end);
	}
	return chain;
}
