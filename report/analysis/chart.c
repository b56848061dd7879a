#include "report/analysis/chart.h"

#include "profile/share.h"
#include "profile/timeline.h"

enum {
	PIECES_PER_THREAD = 8,
};

/* A piece costs the page a few bytes. */
size_t chart_budget = 100000;

struct sighting {
	uint64_t time;
	uint64_t period; /* the running for which a sample stands */
	uint32_t stack;
};

/*
 * A running interval comes only when it has ended, after its samples. Until then a track ends at
 * its latest sample, and the time before the first of them is pending.
 */
struct open_samples {
	bool any;
	uint64_t pending_from;
	struct sighting first;
	struct sighting last;
};

/* The stacks of the tree begin with a root: a thread's name, and maybe its ids. */
struct root {
	const char *comm;
	uint32_t number;
};

struct filler {
	struct chart *chart;
	const struct profile *profile;
	struct replay_position at;
	struct string_pool roots;
	VECTOR(struct root) latest_roots; /* by thread, and so is `open` */
	VECTOR(struct open_samples) open;
	struct id_map nodes; /* by a root, a state and a stack of the profile */
	size_t count;	     /* of all the pieces */
	size_t budget;
};

static void filler_deinit(struct filler *filler)
{
	string_pool_deinit(&filler->roots);
	vector_deinit(&filler->latest_roots);
	vector_deinit(&filler->open);
	id_map_deinit(&filler->nodes);
}

/* What an event tells of its place in the tree. */
struct place {
	const char *comm;
	uint32_t thread;
	enum task_state state;
	uint32_t stack;
};

static int key_of(struct filler *filler, const struct place *place, uint64_t *key)
{
	struct root *root = &filler->latest_roots.items[place->thread];
	if (unlikely(root->comm != place->comm)) {
		bool has_ids = filler->chart->context.tree->query.roots != ROOTS_COMM;
		const uint64_t name[] = {(uintptr_t)place->comm, has_ids ? place->thread : 0};
		TRY(string_pool_add(&filler->roots, (const char *)name, sizeof(name),
				    &root->number));
		root->comm = place->comm;
	}
	*key = id_map_key(root->number * TASK_STATE_COUNT + place->state, place->stack);
	return 0;
}

static int index_nodes(struct filler *filler)
{
	const struct profile_tree *tree = filler->chart->context.tree;
	for (size_t i = 0; i < tree->entry_nodes.count; i++) {
		const struct profile_entry *entry =
			&filler->profile->entries.items[tree->weights.entries.items[i].entry];
		const struct place place = {entry->comm, entry->thread, entry->state, entry->stack};
		uint64_t key;
		TRY(key_of(filler, &place, &key));
		if (entry->stack || entry->kind == ENTRY_SAMPLES)
			TRY(id_map_set(&filler->nodes, key, tree->entry_nodes.items[i]));
	}
	return 0;
}

static uint32_t stackless(const struct filler *filler, const struct place *place)
{
	return profile_matcher_keeps(filler->chart->matcher, place->thread, place->state,
				     place->stack, 0)
		       ? TRACK_STACKLESS
		       : TRACK_GAP;
}

static int find_stack(struct filler *filler, const struct place *place, uint32_t *stack)
{
	uint64_t key;
	*stack = stackless(filler, place);
	TRY(key_of(filler, place, &key));
	const uint32_t *node = *stack == TRACK_GAP ? NULL : id_map_find(&filler->nodes, key);
	if (node)
		*stack = TRACK_NODES + *node;
	return 0;
}

static size_t count_pieces(const struct chart *chart, size_t *longest)
{
	size_t count = *longest = 0;
	vector_for_each(track, &chart->tracks) {
		count += track->pieces.count;
		*longest = MAX(*longest, track->pieces.count);
	}
	return count;
}

/* Coarsens the longest tracks until there are at most `wanted` pieces, or none can be coarser. */
static int make_room(struct filler *filler, size_t wanted)
{
	struct chart *chart = filler->chart;
	for (bool raised = true; raised;) {
		vector_for_each(track, &chart->tracks)
			TRY(track_coarsen(track, &chart->context));
		size_t longest;
		filler->count = count_pieces(chart, &longest);
		raised = false;
		vector_for_each(track, &chart->tracks)
			if (filler->count > wanted && track->pieces.count > longest / 2)
				raised |= track_raise_grain(track, chart->context.axis);
	}
	return 0;
}

/* Call it after each event, with the number of pieces that its track had before. */
static int keep_to_budget(struct filler *filler, const struct track *track, size_t before)
{
	filler->count += track->pieces.count - before;
	if (likely(filler->count <= filler->budget))
		return 0;
	TRY(make_room(filler, filler->budget / 4 * 3));
	filler->budget = MAX(filler->budget, filler->count / 3 * 4);
	return 0;
}

/* From the start of the axis, and never before what the track has already. */
static uint64_t time_on(const struct filler *filler, const struct track *track, uint64_t time)
{
	return MAX(time - MIN(time, filler->chart->context.axis->start), track->end);
}

static int extend(struct filler *filler, struct track *track, enum task_state state, uint32_t stack,
		  uint64_t until)
{
	const struct piece piece = {until - MIN(until, track->end), .stack = stack, .state = state};
	return track_add(track, &filler->chart->context, piece);
}

/*
 * How much of the `distance` to the next sample, or to an end of its interval, a sample's stack is
 * drawn over. Timers are a little uneven, so it takes all of a distance that is about its period.
 */
static uint64_t reach(const struct sighting *sample, uint64_t distance)
{
	return distance / 2 <= sample->period ? distance : sample->period / 2;
}

/* The stack of running that no sample is near. Without switches it is not known to be running. */
static uint32_t unsampled(const struct filler *filler, uint32_t thread)
{
	return filler->at.has_switches
		       ? stackless(filler, &(struct place){NULL, thread, TASK_RUNNING, 0})
		       : TRACK_GAP;
}

/* Ends the open samples. They were taken in a running interval from `start` to `end`. */
static int close_samples(struct filler *filler, uint32_t thread, uint64_t start, uint64_t end)
{
	struct open_samples *open = &filler->open.items[thread];
	struct track *track = &filler->chart->tracks.items[thread];
	start = MIN(MAX(start, open->pending_from), open->first.time);
	uint64_t before = open->first.time - start, head = reach(&open->first, before);
	const struct piece pieces[] = {
		{start - open->pending_from, .stack = TRACK_GAP},
		{before - head, .stack = unsampled(filler, thread), .state = TASK_RUNNING},
		{head, .stack = open->first.stack, .state = TASK_RUNNING},
	};
	open->any = false;
	TRY(track_fill_pending(track, &filler->chart->context, pieces, ARRAY_LENGTH(pieces)));
	return extend(filler, track, TASK_RUNNING, open->last.stack,
		      track->end + reach(&open->last, end - MIN(end, track->end)));
}

/* The same where no interval tells when the running began and ended. It ends by `limit`. */
static int close_lone_samples(struct filler *filler, uint32_t thread, uint64_t limit)
{
	const struct open_samples *open = &filler->open.items[thread];
	if (!open->any)
		return 0;
	return close_samples(filler, thread,
			     open->first.time - MIN(open->first.time, open->first.period / 2),
			     MIN(limit, add_saturating(open->last.time, open->last.period / 2)));
}

static uint64_t period_of(const struct profile *profile, const struct replay_sample *sample)
{
	const struct profile_source *source = &profile->sources.items[sample->source];
	const struct profile_thread *thread = &profile->threads.items[sample->thread];
	uint64_t running = thread->time[TASK_RUNNING] ?: thread->end - thread->start;
	return share_sample_time(source) ?: running / MAX(thread->samples, 1);
}

static int take_sample(void *context, const struct replay_sample *sample)
{
	struct filler *filler = context;
	if (!recording_same_event(filler->profile->recording, sample->source,
				  filler->at.on_cpu_source))
		return 0;
	struct track *track = &filler->chart->tracks.items[sample->thread];
	struct open_samples *open = &filler->open.items[sample->thread];
	const struct place place = {sample->comm, sample->thread, TASK_RUNNING, sample->stack};
	/* The last sample may be at the very end of the axis, which no range includes. */
	const struct time_axis *axis = filler->chart->context.axis;
	uint64_t time = MIN(sample->time, axis->start + axis->step * axis->buckets - 1);
	struct sighting now = {time_on(filler, track, time),
			       .period = period_of(filler->profile, sample)};
	TRY(find_stack(filler, &place, &now.stack));
	size_t before = track->pieces.count;
	uint64_t distance = now.time - track->end;
	if (open->any) {
		uint64_t half = MIN(distance / 2, reach(&now, distance));
		TRY(extend(filler, track, TASK_RUNNING, open->last.stack, track->end + half));
		if (half < distance / 2)
			TRY(extend(filler, track, TASK_RUNNING, unsampled(filler, sample->thread),
				   now.time - half));
		TRY(extend(filler, track, TASK_RUNNING, now.stack, now.time));
	} else {
		*open = (struct open_samples){true, track->end, .first = now};
		TRY(track_add(track, &filler->chart->context,
			      (struct piece){distance, .order = PIECE_PENDING}));
	}
	open->last = now;
	TRY(track_add(track, &filler->chart->context,
		      (struct piece){0, now.stack ? sample->count : 0, now.stack,
				     .state = TASK_RUNNING}));
	return keep_to_budget(filler, track, before);
}

static int take_interval(void *context, const struct sched_interval *interval)
{
	struct filler *filler = context;
	struct track *track = &filler->chart->tracks.items[interval->thread];
	const uint64_t origin = filler->chart->context.axis->start;
	uint64_t start = interval->start - MIN(interval->start, origin);
	uint64_t end = time_on(filler, track, interval->end);
	bool is_running = interval->state == TASK_RUNNING;
	const struct place place = {interval->comm, interval->thread, interval->state,
				    is_running ? 0 : interval->stack};
	uint32_t stack = stackless(filler, &place);
	if (place.stack)
		TRY(find_stack(filler, &place, &stack));
	size_t before = track->pieces.count;
	if (is_running && filler->open.items[interval->thread].any && start <= track->end)
		TRY(close_samples(filler, interval->thread, start, end));
	TRY(close_lone_samples(filler, interval->thread, start));
	TRY(extend(filler, track, TASK_UNKNOWN, TRACK_GAP, start));
	TRY(extend(filler, track, interval->state, stack, end));
	return keep_to_budget(filler, track, before);
}

int chart_fill(struct chart *chart, struct error *error)
{
	const struct profile *profile = chart->matcher->profile;
	const struct time_axis *axis = chart->context.axis;
	CLEANUP(filler_deinit)
	struct filler filler = {chart, profile,
				.budget =
					chart_budget + PIECES_PER_THREAD * profile->threads.count};
	TRY(vector_resize(&chart->tracks, profile->threads.count));
	TRY(vector_resize(&filler.open, profile->threads.count));
	TRY(vector_resize(&filler.latest_roots, profile->threads.count));
	TRY(index_nodes(&filler));
	const struct timeline_consumer consumer = {&filler, take_sample, take_interval,
						   .position = &filler.at};
	TRY(timeline_replay(profile, &consumer, error));
	for (uint32_t thread = 0; thread < profile->threads.count; thread++)
		TRY(close_lone_samples(&filler, thread, profile->end - axis->start));
	return make_room(&filler, filler.budget);
}

void chart_deinit(struct chart *chart)
{
	vector_for_each(track, &chart->tracks)
		vector_deinit(&track->pieces);
	vector_deinit(&chart->tracks);
	track_context_deinit(&chart->context);
}
