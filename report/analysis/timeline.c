#include "report/analysis/timeline.h"

#include "base/id_map.h"
#include "profile/weights.h"

/* One replay. Both see the same events, and so agree on which are late. */
struct pass {
	struct timeline_walk *walk;
	struct error *error;
	int (*take)(void *context, const struct timeline_event *event); /* NULL in the first */
	void *context;
	uint64_t arrived;
	uint64_t reached;	 /* one more than the latest time of any event */
	uint64_t reached_before; /* the same, when the last batch ended */
	uint64_t released;	 /* events before this time are no longer held back */
	uint64_t wanted_until;	 /* if not 0, the limit is sure to be met before this time */
	uint64_t given;
	struct replay_position at;
	VECTOR(struct timeline_event) held;
};

static void free_text(struct timeline_event *event)
{
	if (event->is_command_line)
		free(TAKE(event->command_line.text));
}

static void pass_deinit(struct pass *pass)
{
	vector_for_each(event, &pass->held)
		free_text(event);
	vector_deinit(&pass->held);
}

static uint64_t time_of(const struct timeline_event *event)
{
	if (event->is_command_line)
		return event->command_line.time;
	return event->is_sample ? event->sample.time : event->interval.start;
}

static uint64_t place_of(const struct timeline_event *event)
{
	if (event->is_command_line)
		return UINT64_MAX;
	return event->is_sample ? id_map_key(event->sample.thread, event->sample.source)
				: event->interval.thread;
}

static int compare_events(const void *first, const void *second)
{
	const struct timeline_event *a = first, *b = second;
	if (time_of(a) != time_of(b))
		return COMPARE(time_of(a), time_of(b));
	if (a->is_sample != b->is_sample)
		return COMPARE(a->is_sample, b->is_sample);
	return place_of(a) != place_of(b) ? COMPARE(place_of(a), place_of(b))
					  : COMPARE(a->number, b->number);
}

/* Ends the replay once the limit is met. */
static int give(struct pass *pass, const struct timeline_event *event)
{
	TRY(pass->take(pass->context, event));
	return ++pass->given == pass->walk->limit ? -ECANCELED : 0;
}

/* Gives the late events that come before `next`, or all that are left if it is NULL. */
static int give_late(struct pass *pass, const struct timeline_event *next)
{
	struct sorter *late = &pass->walk->late;
	for (const struct timeline_event *event;
	     (event = sorter_item(late)) && (!next || compare_events(event, next) < 0);) {
		TRY(give(pass, event));
		TRY(sorter_step(late, pass->error));
	}
	return 0;
}

/* Gives the held events up to and including the time `last`. */
static int release(struct pass *pass, uint64_t last)
{
	struct timeline_event *held = pass->held.items;
	size_t kept = 0, count = pass->held.count;
	for (size_t i = 0; i < count; i++) {
		if (time_of(&held[i]) <= last)
			continue;
		struct timeline_event due = held[kept];
		held[kept++] = held[i];
		held[i] = due;
	}
	vector_sort_tail(&pass->held, kept, compare_events);
	for (size_t i = kept; i < count; i++) {
		TRY(give_late(pass, &held[i]));
		TRY(give(pass, &held[i]));
		free_text(&held[i]);
	}
	pass->held.count = kept;
	return 0;
}

static int end_batch(struct pass *pass)
{
	pass->released = pass->reached_before;
	pass->reached_before = pass->reached;
	if (!pass->wanted_until && pass->arrived >= pass->walk->limit)
		pass->wanted_until = pass->reached;
	return pass->take && pass->released ? release(pass, pass->released - 1) : 0;
}

static int hold(struct pass *pass, const struct timeline_event *event)
{
	TRY(vector_append(&pass->held, *event));
	if (!event->is_command_line)
		return 0;
	struct timeline_command_line *line = &vector_last(&pass->held)->command_line;
	line->text = strdup(line->text);
	return line->text ? 0 : -ENOMEM;
}

static int arrive(struct pass *pass, struct timeline_event *event)
{
	uint64_t time = time_of(event);
	/* Command lines are recorded in order, and the sorter could not keep their text. */
	bool is_late = time < pass->released && !event->is_command_line;
	event->number = pass->arrived++;
	pass->reached = MAX(pass->reached, add_saturating(time, 1));
	if (pass->take && !is_late)
		TRY(hold(pass, event));
	if (!pass->take && is_late && (!pass->wanted_until || time < pass->wanted_until))
		TRY(sorter_add(&pass->walk->late, event, pass->error));
	return pass->arrived % pass->walk->batch ? 0 : end_batch(pass);
}

static int take_sample(void *context, const struct replay_sample *sample)
{
	const struct timeline_walk *walk = ((struct pass *)context)->walk;
	enum profile_weight weight = walk->query->weight;
	bool weighs = weight == WEIGHT_EVENT
			      ? profile_event_takes(walk->matcher->profile, walk->query->event,
						    sample->source)
			      : weight == WEIGHT_ON_CPU || profile_weight_is_wall(weight);
	if (!weighs ||
	    !profile_matcher_keeps(walk->matcher, sample->thread, TASK_RUNNING, sample->stack, 0))
		return 0;
	return arrive(context, &(struct timeline_event){.is_sample = true, .sample = *sample});
}

static int take_interval(void *context, const struct sched_interval *interval)
{
	const struct timeline_walk *walk = ((struct pass *)context)->walk;
	enum profile_weight weight = walk->query->weight;
	bool weighs = walk->every_state || profile_weight_is_wall(weight) ||
		      (sched_is_wait(interval->state) &&
		       (weight == WEIGHT_OFF_CPU || weight == WEIGHT_WAKERS));
	if (!weighs || !profile_matcher_keeps(walk->matcher, interval->thread, interval->state,
					      interval->stack, interval->waker.stack))
		return 0;
	return arrive(context, &(struct timeline_event){.interval = *interval});
}

static int take_command_line(void *context, const struct replay_event *taken,
			     struct error *error UNUSED)
{
	struct pass *pass = context;
	const struct event *event = taken->event;
	const struct profile *profile = pass->walk->matcher->profile;
	if (event->type != EVENT_ARGV || taken->thread == SCHED_NO_THREAD ||
	    !profile_shows_thread(profile, &profile->threads.items[taken->thread]) ||
	    event->time < pass->at.window.from || event->time >= pass->at.window.to)
		return 0;
	struct timeline_command_line line = {event->time, taken->thread, event->argv.truncated,
					     (char *)event->argv.text};
	return arrive(pass,
		      &(struct timeline_event){.is_command_line = true, .command_line = line});
}

static int replay(struct pass *pass)
{
	const struct timeline_walk *walk = pass->walk;
	const struct timeline_consumer consumer = {
		.context = pass,
		.sample = take_sample,
		.interval = take_interval,
		.event = walk->with_command_lines && walk->every_state ? take_command_line : NULL,
		.position = &pass->at,
	};
	return timeline_replay(walk->matcher->profile, &consumer, pass->error);
}

int timeline_walk_prepare(struct timeline_walk *walk, struct error *error)
{
	struct pass pass = {walk, error, .take = NULL};
	walk->late = SORTER_OF(struct timeline_event, compare_events);
	TRY(replay(&pass));
	walk->count = pass.arrived;
	return sorter_rewind(&walk->late, error);
}

static int give_all(struct pass *pass)
{
	TRY(replay(pass));
	TRY(release(pass, UINT64_MAX));
	return give_late(pass, NULL);
}

int timeline_walk_run(struct timeline_walk *walk,
		      int (*take)(void *context, const struct timeline_event *event), void *context,
		      struct error *error)
{
	CLEANUP(pass_deinit) struct pass pass = {walk, error, .take = take, .context = context};
	int result = give_all(&pass);
	if (pass.given < walk->limit)
		return result;
	*error = (struct error){0};
	return 0;
}

void timeline_walk_deinit(struct timeline_walk *walk)
{
	sorter_deinit(&walk->late);
}
