#include "report/analysis/path_outline.h"

struct leg {
	uint64_t number; /* from 1 */
	uint64_t duration;
};

/* The first pass picks the longest legs, and the second makes the rows. */
struct outliner {
	struct path_outline *outline;
	struct outline_limits limits;
	VECTOR(struct leg) picked;
	size_t rows_given; /* to those */
	/* The leg that the pass has reached. */
	struct leg leg;
	uint32_t thread;
	uint64_t end;
	bool is_long_sleep;
	bool is_picked;
};

static void outliner_deinit(struct outliner *outliner)
{
	vector_deinit(&outliner->picked);
}

/* Moves on to the step, and says whether it begins another leg. */
static bool begins_leg(struct outliner *outliner, const struct path_step *step)
{
	const struct sched_interval *is = &step->interval;
	bool is_long_sleep = step->mark.wait != PATH_WAIT_NONE &&
			     is->end - is->start >= outliner->limits.sleep_min;
	bool begins = !outliner->leg.number || is->thread != outliner->thread ||
		      is->start != outliner->end || is_long_sleep || outliner->is_long_sleep;
	outliner->thread = is->thread;
	outliner->end = is->end;
	outliner->is_long_sleep = is_long_sleep;
	return begins;
}

static int compare_longest_first(const void *first, const void *second)
{
	const struct leg *a = first, *b = second;
	return a->duration != b->duration ? COMPARE(b->duration, a->duration)
					  : COMPARE(a->number, b->number);
}

static int compare_numbers(const void *first, const void *second)
{
	const struct leg *a = first, *b = second;
	return COMPARE(a->number, b->number);
}

static void keep_longest(struct outliner *outliner)
{
	vector_sort(&outliner->picked, compare_longest_first);
	outliner->picked.count = MIN(outliner->picked.count, outliner->limits.legs);
}

static int offer_leg(struct outliner *outliner)
{
	if (!outliner->leg.number || outliner->leg.duration < outliner->limits.leg_min)
		return 0;
	if (outliner->picked.count / 2 >= outliner->limits.legs)
		keep_longest(outliner);
	return vector_append(&outliner->picked, outliner->leg);
}

static int measure_step(void *context, const struct path_step *step)
{
	struct outliner *outliner = context;
	if (begins_leg(outliner, step)) {
		TRY(offer_leg(outliner));
		outliner->leg = (struct leg){outliner->leg.number + 1, 0};
	}
	outliner->leg.duration += step->interval.end - step->interval.start;
	return 0;
}

static int begin_leg(struct outliner *outliner, uint64_t start)
{
	struct path_outline *outline = outliner->outline;
	bool ends_row = outliner->is_picked || !outline->rows.count;
	outliner->leg.number++;
	outliner->is_picked =
		outliner->rows_given < outliner->picked.count &&
		outliner->picked.items[outliner->rows_given].number == outliner->leg.number;
	outliner->rows_given += outliner->is_picked;
	if (ends_row || outliner->is_picked)
		TRY(vector_append(
			&outline->rows,
			(struct outline_row){.start = start, .is_picked = outliner->is_picked}));
	vector_last(&outline->rows)->legs++;
	return 0;
}

static int add_step(void *context, const struct path_step *step)
{
	struct outliner *outliner = context;
	const struct sched_interval *is = &step->interval;
	if (begins_leg(outliner, step))
		TRY(begin_leg(outliner, is->start));
	struct outline_row *row = vector_last(&outliner->outline->rows);
	uint64_t length = is->end - is->start;
	outliner->outline->steps++;
	outliner->outline->wait_ns[step->mark.wait] += length;
	row->duration += length;
	row->running += is->state == TASK_RUNNING ? length : 0;
	row->queued += is->state == TASK_RUNNABLE ? length : 0;
	row->thread = is->thread;
	row->end = is->end;
	return path_tally_add_step(&row->tally, step);
}

int path_outline_build(struct path_outline *outline, struct timeline_walk *walk,
		       struct where_finder *wheres, struct outline_limits limits,
		       struct error *error)
{
	CLEANUP(outliner_deinit)
	struct outliner outliner = {outline, .limits = limits};
	TRY(path_steps_run(walk, wheres, measure_step, &outliner, error));
	TRY(offer_leg(&outliner));
	keep_longest(&outliner);
	vector_sort(&outliner.picked, compare_numbers);
	outliner.leg = (struct leg){0};
	TRY(path_steps_run(walk, wheres, add_step, &outliner, error));
	vector_for_each(row, &outline->rows)
		path_tally_sort(&row->tally);
	return 0;
}

void path_outline_deinit(struct path_outline *outline)
{
	vector_for_each(row, &outline->rows)
		path_tally_deinit(&row->tally);
	vector_deinit(&outline->rows);
}
