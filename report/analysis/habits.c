#include "report/analysis/habits.h"

enum {
	FIRST_BIN_BITS = 10,
	/*
	 * A stall is this many times the 90th percentile. Where lengths are exponential, as are the
	 * gaps between samples in one call, chance gives that once in ten billion.
	 */
	STALL_FACTOR = 10,
	AWAKE_MIN = 2,
	JOBS_MIN = 10,	   /* with fewer, nothing is usual */
	JOB_NS = 10000000, /* no job takes longer in a stretch that keeps reading and writing */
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

/* A saturated thread has few stretches, so its jobs are guessed from the time outside its holds. */
static void add_holds(struct habit *habit, const struct stretch *stretch)
{
	uint64_t rest = stretch_own_time(&stretch->start, &stretch->end);
	for (size_t i = 0; i < stretch->hold_count; i++) {
		uint64_t own = stretch_own_time(&stretch->holds[i].start, &stretch->holds[i].end);
		add_length(&habit->holds, own);
		rest -= MIN(own, rest);
	}
	uint64_t jobs = rest >= JOB_NS && stretch_serves_many(stretch) ? rest / JOB_NS : 0;
	habit->unseen_jobs += jobs;
	jobs += !stretch->hold_count;
	habit->holds.count += jobs;
	habit->holds.bins[0].count += jobs;
}

void habit_add(struct habit *habit, const struct stretch *stretch)
{
	add_holds(habit, stretch);
	if (stretch->end_edge == EDGE_CUT)
		return;
	uint64_t length = stretch_own_time(&stretch->start, &stretch->end);
	add_length(&habit->stretches, length);
	if (stretch->end_edge != EDGE_SAMPLE)
		add_length(&habit->sleeps, stretch->sleep);
	else if (stretch->start_edge == EDGE_SAMPLE)
		add_length(&habit->awake, length);
}

struct stall_limits habit_limits(const struct habit *habit, uint64_t least)
{
	if (!habit || (habit->stretches.count < JOBS_MIN && habit->unseen_jobs < JOBS_MIN))
		return (struct stall_limits){0};
	uint64_t hold = far_above(&habit->holds, 90);
	if (habit->stretches.count < JOBS_MIN)
		return (struct stall_limits){0, true, UINT64_MAX, UINT64_MAX, MAX(hold, least)};
	uint64_t median = percentile_of(&habit->stretches, 50);
	uint64_t sleep = percentile_of(&habit->sleeps, 50);
	bool stays_awake = habit->awake.count >= AWAKE_MIN;
	/* A thread that seldom sleeps comes back far more often than samples show. */
	uint64_t usual = habit->awake.count > habit->stretches.count / 4 ? 0 : MAX(median, 1);
	uint64_t stretch = far_above(&habit->stretches, 90);
	uint64_t backlog =
		stays_awake ? far_above(&habit->awake, 90) : far_above(&habit->stretches, 99);
	uint64_t above_usual = far_above(&habit->stretches, 50);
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
