#include "report/analysis/stretches.h"

#include <math.h>

#include "base/units.h"
#include "profile/share.h"
#include "profile/timeline.h"

enum {
	HOLD_SAMPLES_MIN = 6,
	HOLDS_MAX = 256,
	MANY_TRANSFERS = 4,
	/* So many waits without a stack may belong to a thread's start-up, or to its shut-down. */
	EDGE_WAITS_MAX = 30,
};

/* A function that has been in every sample since `start`. */
struct open_call {
	uint32_t path;
	uint32_t first_hold;
	struct stretch_mark start;
};

struct watched {
	bool is_open;	  /* a stretch is under way */
	bool is_starting; /* it has not reached its main loop since its fork or exec */
	bool has_exited;
	uint32_t idle_path;
	enum sample_place place; /* of its latest sample */
	uint64_t returns;
	struct stretch stretch;
	struct stretch_mark now;
	struct stretch_mark last_sample;
	VECTOR(struct open_call) calls; /* outermost first */
	VECTOR(struct hold) holds;
};

struct replay {
	struct stretch_finder *finder;
	int (*take)(void *context, const struct stretch *stretch);
	void *context;
	struct replay_position at;
	uint64_t lost_until;
	uint64_t switches_lost_until;
	VECTOR(uint32_t) places; /* by thread: one more than its index in `watched`, or 0 */
	VECTOR(struct watched) watched;
};

static void replay_deinit(struct replay *replay)
{
	vector_for_each(thread, &replay->watched) {
		vector_deinit(&thread->calls);
		vector_deinit(&thread->holds);
	}
	vector_deinit(&replay->watched);
	vector_deinit(&replay->places);
}

uint64_t stretch_sample_time(const struct profile *profile, const struct replay_position *at,
			     const struct replay_sample *sample)
{
	const struct profile_source *source = &profile->sources.items[sample->source];
	if (!recording_same_event(profile->recording, sample->source, at->on_cpu_source) ||
	    !source_tracks_running(&source->is))
		return 0;
	return MIN(share_sample_time(source) ?: NS_PER_MS, NS_PER_S);
}

/* A call's share is of the samples in the thread's loop, so that start-up does not make it rare. */
static double surprise_of(const struct stretch_finder *finder, const struct watched *thread,
			  const struct open_call *call)
{
	uint64_t count = thread->last_sample.samples - call->start.samples;
	if (count < HOLD_SAMPLES_MIN)
		return 0;
	uint32_t loop = call_paths_common(&finder->paths, call->path, thread->idle_path);
	const uint32_t *inside =
		id_map_find(&finder->shares, id_map_key(thread->stretch.thread, call->path));
	const uint32_t *all =
		id_map_find(&finder->shares, id_map_key(thread->stretch.thread, loop));
	if (!inside || !all)
		return 0;
	/* The call that handles every request is no hold, although it is not all that the loop
	 * does. */
	bool transfers = thread->last_sample.transfers - call->start.transfers >= MANY_TRANSFERS;
	return transfers && *inside > *all / 2 ? 0 : (double)count * log((double)*all / *inside);
}

/*
 * Whether a call should take the place of the holds inside it: what it adds to them is no matter of
 * chance, or it explains their samples better. Each hold has a price there, so that one long call
 * beats the many short ones that it makes.
 */
static bool outweighs(const struct hold *call, const struct hold *inner, size_t count)
{
	double samples = (double)(call->end.samples - call->start.samples), added = samples;
	double inner_surprise = 0;
	for (size_t i = 0; i < count; i++) {
		added -= (double)(inner[i].end.samples - inner[i].start.samples);
		inner_surprise += MAX(inner[i].surprise - HOLD_SURPRISE_MIN, 0);
	}
	return call->surprise * added / samples >= HOLD_SURPRISE_MIN / 2.0 ||
	       call->surprise - HOLD_SURPRISE_MIN >= inner_surprise;
}

static int close_call(const struct replay *replay, struct watched *thread)
{
	const struct open_call *call = &thread->calls.items[--thread->calls.count];
	struct hold hold = {call->start, thread->last_sample,
			    surprise_of(replay->finder, thread, call)};
	if (hold.surprise < HOLD_SURPRISE_MIN)
		return 0;
	size_t inner_count = thread->holds.count - call->first_hold;
	if (inner_count && !outweighs(&hold, &thread->holds.items[call->first_hold], inner_count))
		return 0;
	hold.end.time =
		MIN(add_saturating(hold.end.time, thread->stretch.sample_ns / 2), thread->now.time);
	/* A long wait may have come after its last sample. */
	if (inner_count && vector_last(&thread->holds)->end.time > hold.end.time)
		hold.end = vector_last(&thread->holds)->end;
	if (hold.end.time - hold.start.time < replay->finder->hold_min)
		return 0;
	thread->holds.count = call->first_hold;
	return vector_append(&thread->holds, hold);
}

/* Makes `path` the thread's open calls. Those that it shares with the last sample stay open. */
static int follow_calls(const struct replay *replay, struct watched *thread, uint32_t path,
			struct stretch_mark start)
{
	const struct call_path *paths = replay->finder->paths.all.items;
	uint32_t shared = path;
	while (shared && (paths[shared].length > thread->calls.count ||
			  thread->calls.items[paths[shared].length - 1].path != shared))
		shared = paths[shared].parent;
	while (thread->calls.count > paths[shared].length)
		TRY(close_call(replay, thread));
	TRY(vector_reserve(&thread->calls, paths[path].length));
	thread->calls.count = paths[path].length;
	if (thread->holds.count)
		start.time = MAX(start.time, vector_last(&thread->holds)->end.time);
	for (; path != shared; path = paths[path].parent)
		thread->calls.items[paths[path].length - 1] =
			(struct open_call){path, (uint32_t)thread->holds.count, start};
	return 0;
}

static void abandon(struct watched *thread)
{
	thread->is_open = false;
	thread->calls.count = thread->holds.count = 0;
}

static int end_stretch(struct replay *replay, struct watched *thread, enum stretch_edge edge,
		       uint64_t sleep)
{
	if (!thread->is_open)
		return 0;
	while (thread->calls.count)
		TRY(close_call(replay, thread));
	struct stretch stretch = thread->stretch;
	stretch.end = thread->now;
	stretch.end_edge = edge;
	stretch.sleep = sleep;
	stretch.may_hide_returns |= replay->lost_until > stretch.start.time;
	stretch.holds = thread->holds.items;
	stretch.hold_count = thread->holds.count;
	abandon(thread);
	/* An interval comes as it ends, so at a sample its lost part has not been seen yet. */
	if (edge == EDGE_SAMPLE && replay->switches_lost_until > stretch.start.time)
		return 0;
	uint64_t last_return = replay->finder->last_returns.items[stretch.thread];
	if (edge == EDGE_UNKNOWN_SLEEP && last_return &&
	    thread->returns + EDGE_WAITS_MAX > last_return)
		return 0;
	return replay->take(replay->context, &stretch);
}

static void begin_stretch(struct watched *thread, enum stretch_edge edge)
{
	thread->returns++;
	thread->is_starting &= edge == EDGE_UNKNOWN_SLEEP && thread->returns <= EDGE_WAITS_MAX;
	thread->is_open = !thread->is_starting;
	thread->stretch.start = thread->now;
	thread->stretch.start_edge = edge;
	thread->stretch.may_hide_returns = edge == EDGE_CUT;
}

/* A thread that is never seen in its idle wait must not pile up holds for ever. */
static int limit_holds(struct replay *replay, struct watched *thread)
{
	if (thread->holds.count < HOLDS_MAX)
		return 0;
	thread->stretch.may_hide_returns = true;
	TRY(end_stretch(replay, thread, EDGE_CUT, 0));
	begin_stretch(thread, EDGE_CUT);
	return 0;
}

/* Gives NULL for a thread that has no idle wait. */
static struct watched *watched_of(const struct replay *replay, uint32_t thread)
{
	uint32_t place = thread < replay->places.count ? replay->places.items[thread] : 0;
	return place ? &replay->watched.items[place - 1] : NULL;
}

/* Nothing is known of the time between two spans. */
static int enter_span(struct replay *replay, struct watched *thread)
{
	if (likely(thread->stretch.span == replay->at.span))
		return 0;
	TRY(end_stretch(replay, thread, EDGE_CUT, 0));
	thread->stretch.span = replay->at.span;
	thread->now.time = 0;
	return 0;
}

static void weigh(const struct replay *replay, struct watched *thread, enum task_state state,
		  uint32_t stack, uint64_t ns)
{
	bool matches = profile_matcher_keeps(replay->finder->matcher, thread->stretch.thread, state,
					     stack, 0);
	*(matches ? &thread->now.matched : &thread->now.unmatched) += ns;
}

static int take_sample(void *context, const struct replay_sample *sample)
{
	struct replay *replay = context;
	struct stretch_finder *finder = replay->finder;
	struct watched *thread = watched_of(replay, sample->thread);
	uint64_t ns =
		thread ? stretch_sample_time(&finder->idle->recorded, &replay->at, sample) : 0;
	if (!ns)
		return 0;
	TRY(enter_span(replay, thread));
	struct stretch_mark start = thread->now;
	thread->now.time = MAX(sample->time, start.time);
	thread->stretch.sample_ns = ns;
	enum sample_place place;
	TRY(idle_waits_place_sample(finder->idle, sample->thread, sample->stack, &place));
	thread->now.transfers += place == SAMPLE_IN_TRANSFER && thread->place != place;
	thread->place = place;
	if (place == SAMPLE_IN_IDLE_CALL) {
		TRY(end_stretch(replay, thread, EDGE_SAMPLE, 0));
		begin_stretch(thread, EDGE_SAMPLE);
		return 0;
	}
	weigh(replay, thread, TASK_RUNNING, sample->stack, ns);
	uint32_t path;
	TRY(call_paths_find(&finder->paths, sample->stack, &path));
	/* A stack that lacks frames neither continues a call nor ends it. */
	if (!thread->is_open || !path || finder->paths.all.items[path].has_unknown)
		return 0;
	start.time = thread->now.time - MIN(ns / 2, thread->now.time - start.time);
	TRY(follow_calls(replay, thread, path, start));
	thread->now.samples++;
	thread->last_sample = thread->now;
	return limit_holds(replay, thread);
}

static int take_busy_wait(struct replay *replay, struct watched *thread,
			  const struct sched_interval *wait)
{
	struct hold hold = {.start = thread->now};
	uint64_t length = MAX(wait->end, hold.start.time) - hold.start.time;
	thread->now.time += length;
	*(wait->state == TASK_RUNNABLE ? &thread->now.queued : &thread->now.blocked) += length;
	weigh(replay, thread, wait->state, wait->stack, length);
	if (!thread->is_open || length < replay->finder->hold_min)
		return 0;
	hold.end = thread->now;
	TRY(vector_append(&thread->holds, hold));
	return limit_holds(replay, thread);
}

static int take_interval(void *context, const struct sched_interval *interval)
{
	struct replay *replay = context;
	struct watched *thread = watched_of(replay, interval->thread);
	if (!thread)
		return 0;
	TRY(enter_span(replay, thread));
	if (!sched_is_wait(interval->state)) {
		if (interval->state == TASK_UNKNOWN)
			abandon(thread);
		thread->now.time = MAX(thread->now.time, interval->end);
		return 0;
	}
	thread->now.time = MAX(thread->now.time, interval->start);
	enum idle_verdict verdict = IDLE_NO;
	if (interval->state != TASK_RUNNABLE)
		TRY(idle_waits_judge(replay->finder->idle, interval->thread, interval->state,
				     interval->stack, &verdict));
	if (verdict == IDLE_NO)
		return take_busy_wait(replay, thread, interval);
	enum stretch_edge edge = verdict == IDLE_YES ? EDGE_SLEEP : EDGE_UNKNOWN_SLEEP;
	TRY(end_stretch(replay, thread, edge, interval->end - interval->start));
	thread->now.time = MAX(thread->now.time, interval->end);
	begin_stretch(thread, edge);
	return 0;
}

static int take_event(void *context, const struct replay_event *taken, struct error *error UNUSED)
{
	struct replay *replay = context;
	const struct event *event = taken->event;
	if (event->type == EVENT_SEGMENT && !event->segment.sequence)
		replay->lost_until = replay->switches_lost_until = 0;
	if (event->type == EVENT_LOSS)
		replay->lost_until = MAX(replay->lost_until, event->loss.until);
	if (event->type == EVENT_LOSS && event->loss.kind != LOSS_STACKS &&
	    event->loss.kind != LOSS_THROTTLED)
		replay->switches_lost_until = MAX(replay->switches_lost_until, event->loss.until);
	bool begins = event->type == EVENT_TASK &&
		      (event->task.reason == TASK_FORKED || event->task.reason == TASK_EXECUTED);
	struct watched *thread =
		begins || event->type == EVENT_EXIT ? watched_of(replay, taken->thread) : NULL;
	if (thread) {
		abandon(thread);
		thread->is_starting = true;
		thread->has_exited = !begins;
	}
	return 0;
}

static int count_samples(struct stretch_finder *finder, const struct profile_entry *entry)
{
	uint32_t path;
	TRY(call_paths_find(&finder->paths, entry->stack, &path));
	if (!path || finder->paths.all.items[path].has_unknown)
		return 0;
	for (;; path = finder->paths.all.items[path].parent) {
		uint64_t key = id_map_key(entry->thread, path);
		const uint32_t *known = id_map_find(&finder->shares, key);
		uint64_t count = add_saturating(entry->count, known ? *known : 0);
		TRY(id_map_set(&finder->shares, key, (uint32_t)MIN(count, UINT32_MAX)));
		if (!path)
			return 0;
	}
}

static int prepare(struct stretch_finder *finder)
{
	const struct profile *profile = finder->paths.profile = &finder->idle->recorded;
	vector_for_each(entry, &profile->entries)
		if (entry->kind == ENTRY_SAMPLES && entry->on_cpu && entry->count &&
		    finder->idle->by_thread.items[entry->thread].visits)
			TRY(count_samples(finder, entry));
	return vector_resize(&finder->last_returns, profile->threads.count);
}

int stretches_replay(struct stretch_finder *finder,
		     int (*take)(void *context, const struct stretch *stretch), void *context,
		     struct error *error)
{
	if (!finder->paths.profile)
		TRY(prepare(finder));
	CLEANUP(replay_deinit) struct replay replay = {finder, take, .context = context};
	TRY(vector_resize(&replay.places, finder->idle->by_thread.count));
	for (uint32_t thread = 0; thread < replay.places.count; thread++) {
		if (!finder->idle->by_thread.items[thread].visits)
			continue;
		struct watched watched = {.stretch.thread = thread};
		TRY(call_paths_find(&finder->paths, finder->idle->by_thread.items[thread].stack,
				    &watched.idle_path));
		TRY(vector_append(&replay.watched, watched));
		replay.places.items[thread] = (uint32_t)replay.watched.count;
	}
	if (!replay.watched.count)
		return 0;
	const struct timeline_consumer consumer = {&replay, take_sample, take_interval, take_event,
						   &replay.at};
	TRY(timeline_replay(&finder->idle->recorded, &consumer, error));
	vector_for_each(thread, &replay.watched) {
		TRY(end_stretch(&replay, thread, EDGE_CUT, 0));
		if (thread->has_exited)
			finder->last_returns.items[thread->stretch.thread] = thread->returns;
	}
	return 0;
}

bool stretch_serves_many(const struct stretch *stretch)
{
	uint64_t blocked = stretch->end.blocked - stretch->start.blocked;
	for (size_t i = 0; i < stretch->hold_count; i++)
		blocked -= MIN(blocked,
			       stretch->holds[i].end.blocked - stretch->holds[i].start.blocked);
	/* One job that asks another server many questions waits for the answers. */
	return stretch->end.transfers - stretch->start.transfers >= MANY_TRANSFERS &&
	       blocked < stretch_own_time(&stretch->start, &stretch->end) / 10;
}

void stretch_finder_deinit(struct stretch_finder *finder)
{
	call_paths_deinit(&finder->paths);
	id_map_deinit(&finder->shares);
	vector_deinit(&finder->last_returns);
}
