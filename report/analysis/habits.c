#include "report/analysis/habits.h"

enum {
	FIRST_BIN_BITS = 10,
	/*
	 * A stall is this many times the 90th percentile. Where lengths are exponential, as are the
	 * gaps between samples in one call, chance gives that once in ten billion.
	 */
	STALL_FACTOR = 10,
	AWAKE_MIN = 2,
};

static void add_length(struct habit_lengths *lengths, uint64_t ns)
{
	size_t bin = 63 - (size_t)__builtin_clzll(ns >> (FIRST_BIN_BITS - 1) | 1);
	bin = MIN(bin, HABIT_BINS - 1);
	lengths->count++;
	lengths->bins[bin].count++;
	lengths->bins[bin].ns = add_saturating(lengths->bins[bin].ns, ns);
}

/* The mean of the bin that has the percentile. The very longest never counts, as it may be a stall.
 */
static uint64_t percentile_of(const struct habit_lengths *lengths, unsigned percent)
{
	if (!lengths->count)
		return 0;
	uint64_t rank = MIN((lengths->count * percent + 99) / 100, MAX(lengths->count, 2) - 1);
	size_t bin = 0;
	for (; lengths->bins[bin].count < rank; bin++)
		rank -= lengths->bins[bin].count;
	return lengths->bins[bin].ns / lengths->bins[bin].count;
}

static uint64_t far_above(const struct habit_lengths *lengths, unsigned percent)
{
	return MIN(percentile_of(lengths, percent), UINT64_MAX / STALL_FACTOR) * STALL_FACTOR;
}

void habit_add(struct habit *habit, const struct stretch *stretch)
{
	if (stretch->end_edge == EDGE_CUT)
		return;
	uint64_t length = stretch_own_time(&stretch->start, &stretch->end), longest_hold = 0;
	for (const struct hold *hold = stretch->holds;
	     hold && hold < stretch->holds + stretch->hold_count; hold++) {
		uint64_t own = stretch_own_time(&hold->start, &hold->end);
		longest_hold = MAX(longest_hold, own);
	}
	add_length(&habit->stretches, length);
	add_length(&habit->holds, longest_hold);
	if (stretch->end_edge != EDGE_SAMPLE)
		add_length(&habit->sleeps, stretch->sleep);
	else if (stretch->start_edge == EDGE_SAMPLE)
		add_length(&habit->awake, length);
}

struct stall_limits habit_limits(const struct habit *habit, uint64_t least)
{
	uint64_t median = percentile_of(&habit->stretches, 50);
	uint64_t sleep = percentile_of(&habit->sleeps, 50);
	bool stays_awake = habit->awake.count >= AWAKE_MIN;
	/* A thread that seldom sleeps comes back far more often than samples show. */
	uint64_t usual = habit->awake.count > habit->stretches.count / 4 ? 0 : MAX(median, 1);
	uint64_t stretch = far_above(&habit->stretches, 90);
	uint64_t backlog =
		stays_awake ? far_above(&habit->awake, 90) : far_above(&habit->stretches, 99);
	uint64_t hold = far_above(&habit->holds, 90),
		 above_usual = far_above(&habit->stretches, 50);
	hold = MAX(hold, usual ? above_usual : 0);
	backlog = MAX(backlog, stretch);
	return (struct stall_limits){
		.usual = usual,
		.is_loaded = stays_awake || median >= sleep / 2 ||
			     percentile_of(&habit->stretches, 90) >= sleep,
		.stretch = MAX(stretch, least),
		.backlog = MAX(backlog, least),
		.hold = MAX(hold, least),
	};
}
