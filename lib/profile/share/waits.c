#include "base/id_map.h"
#include "base/units.h"
#include "lib/profile/share/share.h"

/* From this length on, a wait has its own stack or none. */
#define LONG_WAIT (10 * NS_PER_MS)

enum {
	BANDS = 8,	     /* of length: under 4 us, and then each four times the last */
	FIRST_SLOW_BAND = 5, /* from 1 ms */
};

uint8_t share_stratum(const struct sched_interval *wait)
{
	uint64_t length = wait->end - wait->start;
	if (wait->origin != WAIT_SUBSAMPLED || !sched_is_wait(wait->state) || length >= LONG_WAIT)
		return 0;
	unsigned band = 0;
	for (uint64_t limit = 4 * NS_PER_US; length >= limit; limit *= 4)
		band++;
	unsigned kind = wait->state != TASK_RUNNABLE ? 1 : wait->cause == SCHED_WOKEN ? 2 : 3;
	return (uint8_t)(kind * BANDS + band);
}

/* The waits of one thread and stratum that have a stack, as a list through `next`. */
struct donors {
	uint32_t first;
	uint64_t ns;
};

struct subsample {
	struct id_map by_stratum;
	VECTOR(struct donors) donors;
	VECTOR(uint32_t) next;
};

static void subsample_deinit(struct subsample *subsample)
{
	id_map_deinit(&subsample->by_stratum);
	vector_deinit(&subsample->donors);
	vector_deinit(&subsample->next);
}

static int add_donor(struct subsample *subsample, const struct sum *sum, uint32_t index)
{
	uint64_t key = id_map_key(sum->entry.thread, sum->stratum);
	const uint32_t *known = id_map_find(&subsample->by_stratum, key);
	uint32_t place = known ? *known : (uint32_t)subsample->donors.count;
	if (place >= subsample->donors.count) {
		TRY(id_map_set(&subsample->by_stratum, key, place));
		TRY(vector_append(&subsample->donors, (struct donors){.first = PROFILE_NONE}));
	}
	struct donors *donors = &subsample->donors.items[place];
	TRY(vector_resize(&subsample->next, index + 1ULL));
	subsample->next.items[index] = donors->first;
	donors->first = index;
	donors->ns = add_saturating(donors->ns, sum->entry.ns);
	return 0;
}

/* Looks in the nearest band that has donors. A slow wait never borrows from a much quicker one. */
static const struct donors *find_donors(const struct subsample *subsample, const struct sum *sum)
{
	int band = sum->stratum % BANDS;
	int reach = band >= FIRST_SLOW_BAND ? 1 : BANDS;
	for (int step = 0; step <= 2 * reach; step++) {
		int other = band + (step % 2 ? -(step + 1) / 2 : step / 2);
		if (other < 0 || other >= BANDS || (other >= FIRST_SLOW_BAND && other > band + 1))
			continue;
		uint32_t stratum = (uint32_t)(sum->stratum - band + other);
		const uint32_t *place =
			id_map_find(&subsample->by_stratum, id_map_key(sum->entry.thread, stratum));
		if (place && *place < subsample->donors.count)
			return &subsample->donors.items[*place];
	}
	return NULL;
}

static int borrow_stacks(struct sums *sums, const struct subsample *subsample, size_t index)
{
	struct sum borrower = sums->all.items[index];
	const struct donors *donors = find_donors(subsample, &borrower);
	if (!donors || !donors->ns)
		return 0;
	struct divider ns = {.amount = borrower.entry.ns, .whole = donors->ns};
	struct divider count = {.amount = borrower.entry.count, .whole = donors->ns};
	sums->all.items[index].entry.ns = sums->all.items[index].entry.count = 0;
	for (uint32_t at = donors->first; at < subsample->next.count;
	     at = subsample->next.items[at]) {
		const struct profile_entry *donor = &sums->all.items[at].entry;
		struct sum part = {.entry = borrower.entry};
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
	CLEANUP(subsample_deinit) struct subsample subsample = {0};
	size_t count = sums->all.count;
	bool any = false;
	for (uint32_t i = 0; i < count; i++) {
		const struct sum *sum = &sums->all.items[i];
		any |= sum->stratum != 0;
		if (sum->stratum && sum->entry.stack)
			TRY(add_donor(&subsample, sum, i));
	}
	if (!any)
		return 0;
	for (size_t i = 0; i < count; i++)
		if (sums->all.items[i].stratum && !sums->all.items[i].entry.stack)
			TRY(borrow_stacks(sums, &subsample, i));
	vector_for_each(sum, &sums->all)
		sum->stratum = 0;
	return sums_merge(sums);
}
