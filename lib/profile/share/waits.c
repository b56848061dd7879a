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

/* The drawn waits of one thread and stratum, as a chain through `next`. */
struct lenders {
	uint32_t first;
	uint64_t ns;
};

struct draw {
	struct id_map by_stratum;
	VECTOR(struct lenders) lenders;
	VECTOR(uint32_t) next;
};

static void draw_deinit(struct draw *draw)
{
	id_map_deinit(&draw->by_stratum);
	vector_deinit(&draw->lenders);
	vector_deinit(&draw->next);
}

static int add_lender(struct draw *draw, const struct sum *sum, uint32_t index)
{
	uint64_t key = id_map_key(sum->entry.thread, sum->stratum);
	const uint32_t *known = id_map_find(&draw->by_stratum, key);
	uint32_t place = known ? *known : (uint32_t)draw->lenders.count;
	if (place >= draw->lenders.count) {
		TRY(id_map_set(&draw->by_stratum, key, place));
		TRY(vector_append(&draw->lenders, (struct lenders){.first = PROFILE_NONE}));
	}
	struct lenders *lenders = &draw->lenders.items[place];
	TRY(vector_resize(&draw->next, index + 1ULL));
	draw->next.items[index] = lenders->first;
	lenders->first = index;
	lenders->ns = add_saturating(lenders->ns, sum->entry.ns);
	return 0;
}

/* The nearest band with a draw. A slow wait is too unlike a quick one to take its stack. */
static const struct lenders *find_lenders(const struct draw *draw, const struct sum *sum)
{
	int band = sum->stratum % BANDS;
	int reach = band >= FIRST_SLOW_BAND ? 1 : BANDS;
	for (int step = 0; step <= 2 * reach; step++) {
		int other = band + (step % 2 ? -(step + 1) / 2 : step / 2);
		if (other < 0 || other >= BANDS || (other >= FIRST_SLOW_BAND && other > band + 1))
			continue;
		uint32_t stratum = (uint32_t)(sum->stratum - band + other);
		const uint32_t *place =
			id_map_find(&draw->by_stratum, id_map_key(sum->entry.thread, stratum));
		if (place && *place < draw->lenders.count)
			return &draw->lenders.items[*place];
	}
	return NULL;
}

static int borrow_stacks(struct sums *sums, const struct draw *draw, size_t index)
{
	struct sum borrower = sums->all.items[index];
	const struct lenders *lenders = find_lenders(draw, &borrower);
	if (!lenders || !lenders->ns)
		return 0;
	struct divider ns = {.amount = borrower.entry.ns, .whole = lenders->ns};
	struct divider count = {.amount = borrower.entry.count, .whole = lenders->ns};
	sums->all.items[index].entry.ns = sums->all.items[index].entry.count = 0;
	for (uint32_t at = lenders->first; at < draw->next.count; at = draw->next.items[at]) {
		const struct profile_entry *lender = &sums->all.items[at].entry;
		struct sum part = {.entry = borrower.entry};
		part.entry.stack = lender->stack;
		part.entry.estimated = true;
		if (part.entry.state == TASK_BLOCKED)
			part.entry.state = lender->state;
		part.entry.ns = divider_next(&ns, lender->ns);
		part.entry.count = divider_next(&count, lender->ns);
		if (part.entry.ns || part.entry.count)
			TRY(sums_add(sums, &part, NULL));
	}
	return 0;
}

int share_subsampled_waits(struct sums *sums)
{
	CLEANUP(draw_deinit) struct draw draw = {0};
	size_t count = sums->all.count;
	bool thinned = false;
	for (uint32_t i = 0; i < count; i++) {
		const struct sum *sum = &sums->all.items[i];
		thinned |= sum->stratum != 0;
		if (sum->stratum && sum->entry.stack)
			TRY(add_lender(&draw, sum, i));
	}
	if (!thinned)
		return 0;
	for (size_t i = 0; i < count; i++)
		if (sums->all.items[i].stratum && !sums->all.items[i].entry.stack)
			TRY(borrow_stacks(sums, &draw, i));
	vector_for_each(sum, &sums->all)
		sum->stratum = 0;
	return sums_merge(sums);
}
