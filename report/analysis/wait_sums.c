#include "report/analysis/wait_sums.h"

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

int wait_sums_build(struct wait_sums *sums, struct site_finder *finder,
		    const struct profile_weights *weights, enum wait_grouping grouping)
{
	static int (*const keys[])(const void *, const void *) = {
		[WAITS_BY_CAUSE] = compare_causes,
		[WAITS_BY_WAKER] = compare_wakers,
	};
	vector_for_each(weighed, &weights->entries) {
		const struct profile_entry *entry = &finder->profile->entries.items[weighed->entry];
		if (entry->kind != ENTRY_WAITS || !sched_is_wait(entry->state))
			continue;
		sums->total_ns += entry->ns;
		if (grouping == WAITS_BY_WAKER &&
		    (entry->waker.kind == SCHED_WAKER_UNSEEN || entry->state == TASK_RUNNABLE))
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
	}
	/* One site may have many stacks, and an estimate splits each of those into many entries. */
	if (grouping == WAITS_BY_WAKER)
		merge_alike(sums, compare_waker_sites);
	merge_alike(sums, keys[grouping]);
	vector_sort(&sums->sums, compare_weights);
	return 0;
}
