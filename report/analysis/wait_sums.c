#include "report/analysis/wait_sums.h"

#include "base/sorted.h"

enum {
	UNMERGED_MAX = 256
};

static int compare_causes(const void *first, const void *second)
{
	const struct wait_sum *a = first, *b = second;
	return COMPARE(a->site.cause, b->site.cause);
}

static int compare_places(const void *first, const void *second)
{
	const struct wait_sum *a = first, *b = second;
	int order = strcmp(a->comm, b->comm);
	return order ? order : site_compare(&a->site, &b->site);
}

static int compare_wakers(const void *first, const void *second)
{
	const struct wait_sum *a = first, *b = second;
	if (a->thread != b->thread)
		return COMPARE(a->thread, b->thread);
	if (a->waker.kind != b->waker.kind)
		return COMPARE(a->waker.kind, b->waker.kind);
	return COMPARE(a->waker.thread, b->waker.thread);
}

static int compare_waker_sites(const void *first, const void *second)
{
	const struct wait_sum *a = first, *b = second;
	int order = compare_wakers(a, b);
	return order ? order : site_compare(&a->waker_site, &b->waker_site);
}

static int compare_weights(const void *first, const void *second)
{
	const struct wait_sum *a = first, *b = second;
	if (a->ns != b->ns)
		return COMPARE(b->ns, a->ns);
	int order = compare_places(a, b);
	return order ? order : compare_wakers(a, b);
}

static void merge_alike(struct wait_sums *sums, int (*compare)(const void *, const void *))
{
	vector_sort(&sums->sums, compare);
	struct wait_sum *parts = sums->sums.items;
	size_t kept = 0;
	for (size_t first = 0, end; first < sums->sums.count; first = end) {
		struct wait_sum heaviest = parts[first];
		uint64_t ns = 0, count = 0;
		for (end = first; end < sums->sums.count && !compare(&parts[first], &parts[end]);
		     end++) {
			if (compare_weights(&parts[end], &heaviest) < 0)
				heaviest = parts[end];
			ns += parts[end].ns;
			count += parts[end].count;
		}
		heaviest.ns = ns;
		heaviest.count = count;
		parts[kept++] = heaviest;
	}
	sums->sums.count = kept;
}

static bool belongs(const struct profile_entry *entry, enum wait_grouping grouping)
{
	return entry->kind == ENTRY_WAITS && sched_is_wait(entry->state) &&
	       (grouping != WAITS_BY_WAKER ||
		(entry->waker.kind != SCHED_WAKER_UNSEEN && entry->state != TASK_RUNNABLE));
}

/* Pairs of threads may be very many, so only the heaviest are looked into. */
struct pair_totals {
	struct id_map positions;
	VECTOR(uint64_t) ns;
	uint64_t listed_min;
};

static void pair_totals_deinit(struct pair_totals *totals)
{
	id_map_deinit(&totals->positions);
	vector_deinit(&totals->ns);
}

static uint64_t pair_of(const struct profile_entry *entry)
{
	bool by_interrupt = entry->waker.kind == SCHED_WAKER_INTERRUPT;
	return id_map_key(entry->thread, by_interrupt ? SCHED_NO_THREAD - 1 : entry->waker.thread);
}

static int total_pairs(struct pair_totals *totals, const struct profile *profile,
		       const struct profile_weights *weights, size_t limit)
{
	vector_for_each(weighed, &weights->entries) {
		const struct profile_entry *entry = &profile->entries.items[weighed->entry];
		if (!belongs(entry, WAITS_BY_WAKER))
			continue;
		const uint32_t *known = id_map_find(&totals->positions, pair_of(entry));
		if (known) {
			totals->ns.items[*known] += entry->ns;
			continue;
		}
		TRY(id_map_set(&totals->positions, pair_of(entry), (uint32_t)totals->ns.count));
		TRY(vector_append(&totals->ns, entry->ns));
	}
	AUTO_VECTOR VECTOR(uint64_t) sorted = {0};
	vector_for_each(ns, &totals->ns)
		TRY(vector_append(&sorted, *ns));
	vector_sort(&sorted, sorted_compare_u64);
	totals->listed_min = sorted.count > limit ? sorted.items[sorted.count - limit] : 0;
	return 0;
}

static bool is_too_light(const struct pair_totals *totals, const struct profile_entry *entry)
{
	const uint32_t *position = id_map_find(&totals->positions, pair_of(entry));
	return position && totals->ns.items[*position] < totals->listed_min;
}

int wait_sums_build(struct wait_sums *sums, struct site_finder *finder,
		    const struct profile_weights *weights, enum wait_grouping grouping,
		    size_t limit)
{
	CLEANUP(pair_totals_deinit) struct pair_totals pairs = {0};
	if (grouping == WAITS_BY_WAKER)
		TRY(total_pairs(&pairs, finder->profile, weights, limit));
	vector_for_each(weighed, &weights->entries) {
		const struct profile_entry *entry = &finder->profile->entries.items[weighed->entry];
		if (entry->kind == ENTRY_WAITS && sched_is_wait(entry->state))
			sums->total_ns += entry->ns;
		if (!belongs(entry, grouping) || is_too_light(&pairs, entry))
			continue;
		struct wait_sum part = {.comm = entry->comm,
					.thread = entry->thread,
					.waker = entry->waker,
					.ns = entry->ns,
					.count = entry->count};
		TRY(site_of_wait(finder, entry->state, entry->stack, &part.site));
		if (grouping == WAITS_BY_WAKER)
			TRY(site_of_stack(finder, entry->waker.stack, &part.waker_site));
		TRY(vector_append(&sums->sums, part));
		if (grouping == WAITS_BY_CAUSE && sums->sums.count == UNMERGED_MAX)
			merge_alike(sums, compare_causes);
	}
	/* One site may have many stacks, and an estimate splits each of those into many entries. */
	if (grouping == WAITS_BY_WAKER)
		merge_alike(sums, compare_waker_sites);
	merge_alike(sums, grouping == WAITS_BY_WAKER ? compare_wakers : compare_causes);
	vector_sort(&sums->sums, compare_weights);
	sums->sums.count = MIN(sums->sums.count, limit);
	return 0;
}
