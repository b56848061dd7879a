#include "report/analysis/longest_waits.h"

#include "base/id_map.h"

enum {
	/* A waker's wait explains another only if it covers this share of it. */
	EXPLAINING_PERCENT = 20,
	CANDIDATES_MIN = 256,
};

/* Looks for the wait of `thread` that takes up the most of a span of time. */
struct link_search {
	size_t chain;
	uint32_t thread;
	uint64_t start;
	uint64_t end;
	struct wait_link best;
};

static int compare_longest_first(const void *first, const void *second)
{
	const struct wait *a = &((const struct wait_chain *)first)->first;
	const struct wait *b = &((const struct wait_chain *)second)->first;
	if (wait_length(a) != wait_length(b))
		return COMPARE(wait_length(b), wait_length(a));
	return a->interval.thread != b->interval.thread
		       ? COMPARE(a->interval.thread, b->interval.thread)
		       : COMPARE(a->interval.start, b->interval.start);
}

/* A wait that loses its place among some of the waits would have none among all of them. */
static int prune(struct longest_waits *longest)
{
	CLEANUP(id_map_deinit) struct id_map taken = {0};
	size_t kept = 0;
	vector_sort(&longest->chains, compare_longest_first);
	for (size_t i = 0; i < longest->chains.count && kept < longest->limit; i++) {
		const struct sched_interval *wait = &longest->chains.items[i].first.interval;
		const char *comm = longest->matcher->profile->threads.items[wait->thread].comm;
		uint64_t kind = hash_pair((uintptr_t)comm,
					  wait->state == TASK_RUNNABLE ? UINT64_MAX : wait->stack);
		const uint32_t *known = id_map_find(&taken, kind);
		uint32_t alike = known ? *known : 0;
		if (alike >= longest->alike_max)
			continue;
		TRY(id_map_set(&taken, kind, alike + 1));
		longest->chains.items[kept++] = longest->chains.items[i];
	}
	longest->chains.count = longest->pruned = kept;
	if (kept == longest->limit)
		longest->length_min = wait_length(&vector_last(&longest->chains)->first);
	return 0;
}

static int add_candidate(struct longest_waits *longest, const struct wait *wait)
{
	if (wait_length(wait) < longest->length_min || !wait_passes_filters(longest->matcher, wait))
		return 0;
	TRY(vector_append(&longest->chains, (struct wait_chain){.first = *wait}));
	return longest->chains.count >= MAX(2 * longest->pruned, CANDIDATES_MIN) ? prune(longest)
										 : 0;
}

static int compare_searches(const void *first, const void *second)
{
	const struct link_search *a = first, *b = second;
	return a->thread != b->thread ? COMPARE(a->thread, b->thread) : COMPARE(a->end, b->end);
}

/* The position of the thread's first search that ends after `time`, or of whatever follows it. */
static size_t first_ending_after(const struct longest_waits *longest, uint32_t thread,
				 uint64_t time)
{
	const struct link_search key = {.thread = thread, .end = time};
	size_t low = 0;
	for (size_t high = longest->searches.count; low < high;) {
		size_t middle = low + (high - low) / 2;
		if (compare_searches(&longest->searches.items[middle], &key) <= 0)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static bool explains(uint64_t overlap, uint64_t span)
{
	return overlap >= span / 100 * EXPLAINING_PERCENT;
}

static void offer_link(struct longest_waits *longest, const struct wait *wait)
{
	const struct sched_interval *is = &wait->interval;
	for (size_t i = first_ending_after(longest, is->thread, is->start);
	     i < longest->searches.count; i++) {
		struct link_search *search = &longest->searches.items[i];
		/* From here on, any span that the wait overlaps is too long for it to explain. */
		if (search->thread != is->thread ||
		    !explains(wait_length(wait), search->end - MIN(is->end, search->end)))
			return;
		uint64_t from = MAX(is->start, search->start), to = MIN(is->end, search->end);
		if (to > from && to - from > search->best.overlap)
			search->best = (struct wait_link){*wait, to - from};
	}
}

int longest_waits_add(struct longest_waits *longest, const struct wait *wait)
{
	if (!longest->is_picked)
		return add_candidate(longest, wait);
	offer_link(longest, wait);
	return 0;
}

/* Narrows the search to `wait`, and turns it to that wait's waker. Says whether there is one. */
static bool follow_waker(struct link_search *search, const struct sched_interval *wait)
{
	*search = (struct link_search){search->chain, wait->waker.thread,
				       MAX(search->start, wait->start),
				       .end = MIN(search->end, wait->end)};
	return wait->state != TASK_RUNNABLE && wait->waker.kind == SCHED_WAKER_TASK &&
	       wait->waker.thread != SCHED_NO_THREAD && wait->waker.thread != wait->thread;
}

static int start_searches(struct longest_waits *longest)
{
	TRY(prune(longest));
	longest->is_picked = true;
	for (size_t i = 0; i < longest->chains.count; i++) {
		struct link_search search = {.chain = i, .end = UINT64_MAX};
		if (follow_waker(&search, &longest->chains.items[i].first.interval))
			TRY(vector_append(&longest->searches, search));
	}
	return 0;
}

static int add_links(struct longest_waits *longest)
{
	size_t kept = 0;
	vector_for_each(search, &longest->searches) {
		struct wait_chain *chain = &longest->chains.items[search->chain];
		struct wait_link link = search->best;
		if (!link.overlap || !explains(link.overlap, search->end - search->start))
			continue;
		TRY(vector_append(&chain->links, link));
		if (chain->links.count < WAIT_CHAIN_MAX &&
		    follow_waker(search, &link.wait.interval))
			longest->searches.items[kept++] = *search;
	}
	longest->searches.count = kept;
	return 0;
}

int longest_waits_end_pass(struct longest_waits *longest)
{
	TRY(longest->is_picked ? add_links(longest) : start_searches(longest));
	vector_sort(&longest->searches, compare_searches);
	return 0;
}

void longest_waits_deinit(struct longest_waits *longest)
{
	vector_for_each(chain, &longest->chains)
		vector_deinit(&chain->links);
	vector_deinit(&longest->chains);
	vector_deinit(&longest->searches);
}
