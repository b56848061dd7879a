#include "base/divider.h"
#include "base/id_map.h"
#include "lib/profile/share/share.h"

uint8_t share_stratum(const struct sched_interval *wait)
{
	uint64_t length = wait->end - wait->start;
	if (wait->origin != WAIT_SUBSAMPLED || !sched_is_wait(wait->state) ||
	    length >= SHARE_LONG_WAIT)
		return 0;
	unsigned kind = wait->state != TASK_RUNNABLE ? 1 : wait->cause == SCHED_WOKEN ? 2 : 3;
	return (uint8_t)(kind * SHARE_BANDS + share_band(length));
}

/* The waits that have a stack, as one linked list of sums for each thread and stratum. */
struct donors {
	struct id_map first; /* by thread and stratum */
	id_list next;	     /* by sum; PROFILE_NONE ends a list */
};

static void donors_deinit(struct donors *donors)
{
	id_map_deinit(&donors->first);
	vector_deinit(&donors->next);
}

static int add_donor(struct donors *donors, const struct sum *sum, uint32_t index)
{
	uint64_t key = id_map_key(sum->entry.thread, sum->stratum);
	const uint32_t *first = id_map_find(&donors->first, key);
	TRY(vector_resize(&donors->next, index + 1ULL));
	donors->next.items[index] = first ? *first : PROFILE_NONE;
	return id_map_set(&donors->first, key, index);
}

/*
 * Gives the first donor of the nearest band that has any, or PROFILE_NONE. A slow wait never
 * borrows from a much quicker one.
 */
static uint32_t find_donors(const struct donors *donors, const struct sum *sum)
{
	int band = sum->stratum % SHARE_BANDS;
	int reach = band >= SHARE_FIRST_SLOW_BAND ? 1 : SHARE_BANDS;
	for (int step = 0; step <= 2 * reach; step++) {
		int other = band + (step % 2 ? -(step + 1) / 2 : step / 2);
		if (other < 0 || other >= SHARE_BANDS ||
		    (other >= SHARE_FIRST_SLOW_BAND && other > band + 1))
			continue;
		uint32_t stratum = (uint32_t)(sum->stratum - band + other);
		const uint32_t *first =
			id_map_find(&donors->first, id_map_key(sum->entry.thread, stratum));
		if (first)
			return *first;
	}
	return PROFILE_NONE;
}

static int borrow_stacks(struct sums *sums, const struct donors *donors, size_t index)
{
	struct sum borrower = sums->all.items[index];
	uint32_t first = find_donors(donors, &borrower);
	uint64_t whole = 0;
	for (uint32_t at = first; at < donors->next.count; at = donors->next.items[at])
		whole = add_saturating(whole, sums->all.items[at].entry.ns);
	if (!whole)
		return 0;
	struct divider ns = {.amount = borrower.entry.ns, .whole = whole};
	struct divider count = {.amount = borrower.entry.count, .whole = whole};
	sums->all.items[index].entry.ns = sums->all.items[index].entry.count = 0;
	for (uint32_t at = first; at < donors->next.count; at = donors->next.items[at]) {
		const struct profile_entry *donor = &sums->all.items[at].entry;
		struct sum part = {.entry = borrower.entry,
				   .waker_stratum = borrower.waker_stratum};
		part.entry.stack = donor->stack;
		part.entry.estimated = true;
		if (part.entry.state == TASK_BLOCKED)
			part.entry.state = donor->state;
		part.entry.ns = divider_next(&ns, donor->ns);
		part.entry.count = divider_next(&count, donor->ns);
		if (part.entry.ns || part.entry.count)
			TRY(sums_add(sums, &part, NULL));
	}
	return 0;
}

int share_subsampled_waits(struct sums *sums)
{
	CLEANUP(donors_deinit) struct donors donors = {0};
	size_t count = sums->all.count;
	bool any = false;
	for (uint32_t i = 0; i < count; i++) {
		const struct sum *sum = &sums->all.items[i];
		any |= sum->stratum != 0;
		if (sum->stratum && sum->entry.stack)
			TRY(add_donor(&donors, sum, i));
	}
	if (!any)
		return 0;
	for (size_t i = 0; i < count; i++)
		if (sums->all.items[i].stratum && !sums->all.items[i].entry.stack)
			TRY(borrow_stacks(sums, &donors, i));
	vector_for_each(sum, &sums->all)
		sum->stratum = 0;
	return sums_merge(sums);
}
