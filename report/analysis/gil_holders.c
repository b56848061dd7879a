#include "report/analysis/gil_holders.h"

enum {
	HAND_OVERS_KEPT = 128 /* one sleep spans about as many as there are threads that wait */
};

struct hand_over {
	uint64_t time;
	uint32_t holder;
};

/* One process's GIL. */
struct gil {
	struct hand_over recent[HAND_OVERS_KEPT]; /* a ring */
	uint64_t count;
	uint64_t owed_ns; /* the waiting since the last hand-over */
};

struct search {
	struct gil_holders *holders;
	const struct profile_matcher *matcher;
	struct site_finder *finder;
	VECTOR(struct gil) gils;
	struct id_map by_process;
	struct hash_index index; /* of the holders */
};

static void search_deinit(struct search *search)
{
	vector_deinit(&search->gils);
	id_map_deinit(&search->by_process);
	hash_index_deinit(&search->index);
}

static int find_gil(struct search *search, uint32_t thread, struct gil **gil)
{
	uint32_t process = search->finder->profile->recording->threads.items[thread].process;
	if (!id_map_find(&search->by_process, process)) {
		TRY(id_map_set(&search->by_process, process, (uint32_t)search->gils.count));
		TRY(vector_resize(&search->gils, search->gils.count + 1));
	}
	*gil = &search->gils.items[*id_map_find(&search->by_process, process)];
	return 0;
}

static int find_holder(struct search *search, const struct sched_waker *waker, uint32_t *id)
{
	struct site site;
	TRY(site_of_stack(search->finder, waker->stack, &site));
	struct gil_holder holder = {
		.comm = search->finder->profile->recording->threads.items[waker->thread].comm,
		.function = site.in_script ? site.function : NULL};
	uint64_t hash = hash_pair((uintptr_t)holder.comm, (uintptr_t)holder.function);
	hash_index_for_each(probe, &search->index, hash) {
		const struct gil_holder *known = &search->holders->all.items[probe.id];
		*id = probe.id;
		if (known->comm == holder.comm && known->function == holder.function)
			return 0;
	}
	*id = (uint32_t)search->holders->all.count;
	TRY(vector_append(&search->holders->all, holder));
	return hash_index_add(&search->index, hash, *id);
}

/* Each part of a sleep goes to the thread that made the next hand-over. */
static void share_sleep(struct gil_holders *holders, struct gil *gil, uint64_t start, uint64_t end)
{
	uint64_t *sum = &gil->owed_ns;
	for (uint64_t back = 1; back <= MIN(gil->count, HAND_OVERS_KEPT); back++) {
		const struct hand_over *last = &gil->recent[(gil->count - back) % HAND_OVERS_KEPT];
		if (last->time <= start) {
			*sum += end - start;
			return;
		}
		*sum += end - MIN(end, last->time);
		end = MIN(end, last->time);
		sum = &holders->all.items[last->holder].ns;
	}
	if (gil->count <= HAND_OVERS_KEPT)
		*sum += end - start;
}

static int take_interval(void *context, const struct sched_interval *interval)
{
	struct search *search = context;
	if (!sched_is_wait(interval->state))
		return 0;
	struct site site;
	TRY(site_of_wait(search->finder, interval->state, interval->stack, &site));
	if (site.cause != CAUSE_GIL)
		return 0;
	struct gil *gil;
	TRY(find_gil(search, interval->thread, &gil));
	if (profile_matcher_keeps(search->matcher, interval->thread, interval->state,
				  interval->stack, 0)) {
		search->holders->total_ns += interval->end - interval->start;
		share_sleep(search->holders, gil, interval->start, interval->end);
	}
	if (interval->waker.kind != SCHED_WAKER_TASK || interval->waker.thread == SCHED_NO_THREAD)
		return 0;
	uint32_t holder;
	TRY(find_holder(search, &interval->waker, &holder));
	search->holders->all.items[holder].ns += gil->owed_ns;
	gil->owed_ns = 0;
	gil->recent[gil->count++ % HAND_OVERS_KEPT] = (struct hand_over){interval->end, holder};
	return 0;
}

static int compare_holders(const void *first, const void *second)
{
	const struct gil_holder *a = first, *b = second;
	return COMPARE(b->ns, a->ns)
		       ?: strcmp(a->function ?: "", b->function ?: "")
			  ?: strcmp(a->comm, b->comm);
}

int gil_holders_find(struct gil_holders *holders, const struct profile_matcher *matcher,
		     struct site_finder *finder, struct error *error)
{
	CLEANUP(search_deinit)
	struct search search = {.holders = holders, .matcher = matcher, .finder = finder};
	TRY(timeline_replay(finder->profile,
			    &(struct timeline_consumer){&search, .interval = take_interval},
			    error));
	vector_sort(&holders->all, compare_holders);
	while (holders->all.count && !vector_last(&holders->all)->ns)
		holders->all.count--;
	return 0;
}
