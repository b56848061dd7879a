/*
 * In a storm every wake-up is recorded with its waker, but only a subsample with the waker's stack.
 * The other wake-ups borrow theirs from donors that are like them.
 */
#include "base/divider.h"
#include "base/id_map.h"
#include "base/string_pool.h"
#include "lib/profile/share/share.h"

enum {
	KIND_SLEEP = 1,
	KIND_QUEUE,
	/* Added to a kind if the wait's stack is surely its own, and so can tell waits apart. */
	KIND_OWN_STACK = 4,
};

uint8_t share_waker_stratum(const struct sched_interval *wait)
{
	if (!wait->waker_subsampled)
		return 0;
	/* Tasks that cannot be named cannot be told apart either. */
	if (wait->waker.kind == SCHED_WAKER_TASK && wait->waker.thread == SCHED_NO_THREAD)
		return 0;
	uint64_t length = MAX(wait->end - wait->start, wait->slept);
	if (!sched_is_wait(wait->state) || length >= SHARE_LONG_WAIT)
		return 0;
	unsigned kind = wait->state == TASK_RUNNABLE ? KIND_QUEUE : KIND_SLEEP;
	if (wait->origin != WAIT_SUBSAMPLED)
		kind += KIND_OWN_STACK;
	return (uint8_t)(kind * SHARE_BANDS + share_band(length));
}

/* What a borrower and its donors have in common. */
struct group_key {
	const char *waker_comm;
	uint32_t waker; /* SCHED_NO_THREAD for interrupts */
	uint32_t thread;
	uint32_t own_stack;
	uint32_t stratum;
};

_Static_assert(sizeof(struct group_key) == sizeof(char *) + 4 * sizeof(uint32_t),
	       "keys are compared as bytes, so they must have no padding");

static struct group_key key_of(const struct sum *sum)
{
	const struct profile_entry *entry = &sum->entry;
	bool has_own_stack = sum->waker_stratum / SHARE_BANDS > KIND_OWN_STACK;
	return (struct group_key){entry->waker_comm, entry->waker.thread, entry->thread,
				  has_own_stack ? entry->stack : 0, sum->waker_stratum};
}

/* One waker's stack, and the time of the group's waits that it was seen to end. */
struct donor {
	uint32_t stack;
	uint32_t next; /* in its group; PROFILE_NONE ends the list */
	uint64_t ns;
};

struct donors {
	struct string_pool groups; /* gives each key an id */
	struct id_map first;	   /* by group */
	struct id_map by_stack;	   /* by group and stack */
	VECTOR(struct donor) all;
};

static void donors_deinit(struct donors *donors)
{
	string_pool_deinit(&donors->groups);
	id_map_deinit(&donors->first);
	id_map_deinit(&donors->by_stack);
	vector_deinit(&donors->all);
}

static int add_donor(struct donors *donors, const struct sum *sum)
{
	struct group_key key = key_of(sum);
	uint32_t group, stack = sum->entry.waker.stack;
	TRY(string_pool_add(&donors->groups, (const char *)&key, sizeof(key), &group));
	const uint32_t *known = id_map_find(&donors->by_stack, id_map_key(group, stack));
	if (known) {
		struct donor *donor = &donors->all.items[*known];
		donor->ns = add_saturating(donor->ns, sum->entry.ns);
		return 0;
	}
	uint32_t index = (uint32_t)donors->all.count;
	const uint32_t *first = id_map_find(&donors->first, group);
	TRY(vector_append(&donors->all,
			  (struct donor){stack, first ? *first : PROFILE_NONE, sum->entry.ns}));
	TRY(id_map_set(&donors->by_stack, id_map_key(group, stack), index));
	return id_map_set(&donors->first, group, index);
}

static uint32_t first_in_band(const struct donors *donors, struct group_key key, int band)
{
	uint32_t group;
	key.stratum = key.stratum / SHARE_BANDS * SHARE_BANDS + (uint32_t)band;
	return string_pool_find(&donors->groups, (const char *)&key, sizeof(key), &group)
		       ? *id_map_find(&donors->first, group)
		       : PROFILE_NONE;
}

/*
 * Gives the first donor of the nearest band that has any, or PROFILE_NONE. A slow wait is likely to
 * have been ended by other code than the quick ones, so it borrows and lends only in its own band.
 */
static uint32_t find_donors(const struct donors *donors, const struct sum *sum)
{
	struct group_key key = key_of(sum);
	int band = sum->waker_stratum % SHARE_BANDS;
	uint32_t first = first_in_band(donors, key, band);
	if (band >= SHARE_FIRST_SLOW_BAND)
		return first;
	for (int step = 1; first == PROFILE_NONE && step < SHARE_FIRST_SLOW_BAND; step++) {
		if (band >= step)
			first = first_in_band(donors, key, band - step);
		if (first == PROFILE_NONE && band + step < SHARE_FIRST_SLOW_BAND)
			first = first_in_band(donors, key, band + step);
	}
	return first;
}

static int borrow_stacks(struct sums *sums, const struct donors *donors, size_t index)
{
	const struct donor *all = donors->all.items;
	struct sum borrower = sums->all.items[index];
	uint32_t first = find_donors(donors, &borrower);
	uint64_t whole = 0;
	for (uint32_t at = first; at < donors->all.count; at = all[at].next)
		whole = add_saturating(whole, all[at].ns);
	if (!whole)
		return 0;
	struct divider ns = {.amount = borrower.entry.ns, .whole = whole};
	struct divider count = {.amount = borrower.entry.count, .whole = whole};
	sums->all.items[index].entry.ns = sums->all.items[index].entry.count = 0;
	for (uint32_t at = first; at < donors->all.count; at = all[at].next) {
		struct sum part = {.entry = borrower.entry};
		part.entry.waker.stack = all[at].stack;
		part.entry.waker_estimated = true;
		part.entry.ns = divider_next(&ns, all[at].ns);
		part.entry.count = divider_next(&count, all[at].ns);
		if (part.entry.ns || part.entry.count)
			TRY(sums_add(sums, &part, NULL));
	}
	return 0;
}

int share_subsampled_wakers(struct sums *sums, uint32_t filtered_stack)
{
	CLEANUP(donors_deinit) struct donors donors = {0};
	size_t count = sums->all.count;
	bool any = false;
	vector_for_each(sum, &sums->all) {
		any |= sum->waker_stratum != 0;
		if (sum->waker_stratum && sum->entry.waker.stack)
			TRY(add_donor(&donors, sum));
	}
	if (!any)
		return 0;
	for (size_t i = 0; i < count; i++)
		if (sums->all.items[i].waker_stratum && !sums->all.items[i].entry.waker.stack)
			TRY(borrow_stacks(sums, &donors, i));
	vector_for_each(sum, &sums->all) {
		sum->waker_stratum = 0;
		if (filtered_stack && sum->entry.waker.stack == filtered_stack)
			sum->entry.stack = filtered_stack;
	}
	return sums_merge(sums);
}
