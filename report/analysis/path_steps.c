#include "report/analysis/path_steps.h"

enum {
	BATCH = 1 << 13
};

/* A step is held until the next one begins, since its samples come after it. */
struct stepper {
	struct where_finder *wheres;
	int (*take)(void *context, const struct path_step *step);
	void *context;
	struct path_step step;	 /* its interval is empty before the first */
	struct id_map positions; /* in its `functions` */
};

static void stepper_deinit(struct stepper *stepper)
{
	vector_deinit(&stepper->step.functions);
	id_map_deinit(&stepper->positions);
}

int path_place_of(struct where_finder *wheres, enum task_state state, uint32_t stack,
		  struct path_place *place)
{
	struct site site;
	TRY(site_of_wait(wheres->sites, state, stack, &site));
	if (state == TASK_RUNNING) {
		*place = (struct path_place){site.function ?: site.call, CAUSE_UNKNOWN};
		return 0;
	}
	struct where where;
	TRY(where_of_stack(wheres, site.function || site.call ? stack : 0, &where));
	*place = (struct path_place){where.text, site.cause};
	return 0;
}

static int release_step(struct stepper *stepper)
{
	struct path_step *step = &stepper->step;
	if (step->interval.start == step->interval.end)
		return 0;
	uint64_t most = 0;
	vector_for_each(count, &step->functions) {
		if (count->samples > most)
			step->place.where = count->function;
		most = MAX(most, count->samples);
		id_map_remove(&stepper->positions, (uintptr_t)count->function);
	}
	TRY(stepper->take(stepper->context, step));
	step->functions.count = 0;
	return 0;
}

static int take_interval(struct stepper *stepper, const struct sched_interval *interval)
{
	struct path_step *step = &stepper->step;
	TRY(release_step(stepper));
	/* All the intervals of a slice have its mark. Its link and its sleep are at its start. */
	bool goes_on =
		step->interval.end == interval->start && step->interval.thread == interval->thread;
	step->interval = *interval;
	step->mark = path_mark_unpack(interval->mark);
	if (goes_on)
		step->mark = (struct path_mark){.wait = step->mark.wait};
	if (interval->state == TASK_RUNNING || interval->state == TASK_RUNNABLE)
		step->mark.wait = PATH_WAIT_NONE;
	return path_place_of(stepper->wheres, interval->state, interval->stack, &step->place);
}

static int take_sample(struct stepper *stepper, const struct replay_sample *sample)
{
	struct path_step *step = &stepper->step;
	if (step->interval.state != TASK_RUNNING || sample->thread != step->interval.thread ||
	    sample->time >= step->interval.end ||
	    !recording_is_on_cpu(stepper->wheres->sites->profile->recording, sample->source))
		return 0;
	struct path_place place;
	TRY(path_place_of(stepper->wheres, TASK_RUNNING, sample->stack, &place));
	if (!place.where)
		return 0;
	const uint32_t *known = id_map_find(&stepper->positions, (uintptr_t)place.where);
	if (known) {
		step->functions.items[*known].samples++;
		return 0;
	}
	TRY(id_map_set(&stepper->positions, (uintptr_t)place.where,
		       (uint32_t)step->functions.count));
	return vector_append(&step->functions, (struct function_count){place.where, 1});
}

static int take_event(void *stepper, const struct timeline_event *event)
{
	return event->is_sample ? take_sample(stepper, &event->sample)
				: take_interval(stepper, &event->interval);
}

int path_steps_prepare(struct timeline_walk *walk, const struct profile_matcher *matcher,
		       struct error *error)
{
	static const struct profile_query query = {.weight = WEIGHT_CRITICAL_PATH};
	*walk = (struct timeline_walk){matcher, &query, .limit = UINT64_MAX, .batch = BATCH};
	return timeline_walk_prepare(walk, error);
}

int path_steps_run(struct timeline_walk *walk, struct where_finder *wheres,
		   int (*take)(void *context, const struct path_step *step), void *context,
		   struct error *error)
{
	CLEANUP(stepper_deinit) struct stepper stepper = {wheres, take, .context = context};
	TRY(sorter_rewind(&walk->late, error));
	TRY(timeline_walk_run(walk, take_event, &stepper, error));
	return release_step(&stepper);
}
