/* Replays a recording for its sleeps, and at the end of each span chooses where to walk back from.
 */
#include <inttypes.h>

#include "event/info.h"
#include "lib/profile/path/sleeps.h"
#include "profile/command.h"
#include "profile/timeline.h"

/* What makes a thread fit to be the end of the path, in one span. */
struct candidate {
	uint64_t running; /* in the window */
	uint64_t reach;	  /* the end of its last interval that starts before the window ends */
};

struct finder {
	struct critical_path *path;
	const struct recording *recording;
	const struct selection *selection;
	uint32_t tid;
	struct error *error;
	struct replay_position at;
	struct sleep_log log;
	/* These are about the span whose intervals are coming. */
	uint32_t span;
	struct time_window window;
	id_list threads;
	VECTOR(struct path_life) lives; /* by thread, and so is the next */
	VECTOR(struct candidate) candidates;
};

static void finder_deinit(struct finder *finder)
{
	sleep_log_deinit(&finder->log);
	vector_deinit(&finder->threads);
	vector_deinit(&finder->lives);
	vector_deinit(&finder->candidates);
}

static bool has_exited(const struct finder *finder, uint32_t thread)
{
	uint64_t exited = finder->recording->threads.items[thread].exited;
	return exited && exited <= finder->lives.items[thread].last;
}

static bool is_in_window(const struct finder *finder, uint32_t thread)
{
	return finder->candidates.items[thread].reach > finder->window.from;
}

/* A tid that was used again means the last thread that had it. */
static uint32_t find_asked(const struct finder *finder)
{
	uint32_t found = RECORDING_NONE;
	vector_for_each(thread, &finder->threads)
		if (finder->recording->threads.items[*thread].tid == finder->tid &&
		    is_in_window(finder, *thread) && (found == RECORDING_NONE || *thread > found))
			found = *thread;
	return found;
}

/*
 * A run is over when no thread is left, or else when its command exits. The command is a root: a
 * process with no recorded parent. A copy that --time has cut short keeps the exit status, but then
 * a root lives on. Gives RECORDING_NONE if the run went on.
 */
static uint32_t find_last_exit(const struct finder *finder)
{
	const struct recording_thread *threads = finder->recording->threads.items;
	bool has_command = recording_info(finder->recording, INFO_EXIT_STATUS);
	uint32_t last = RECORDING_NONE;
	vector_for_each(thread, &finder->threads) {
		const struct recording_thread *process = &threads[threads[*thread].process];
		bool is_root = process->creator == RECORDING_NONE;
		if (!has_exited(finder, *thread)) {
			if (!has_command || (is_root && process->exits.ending == RECORDING_NONE))
				return RECORDING_NONE;
		} else if (is_root && process->exits.ending == *thread &&
			   (last == RECORDING_NONE ||
			    threads[*thread].exited > threads[last].exited)) {
			last = *thread;
		}
	}
	return last;
}

/* Of the threads that are there when the window ends, or else of those that leave it last. */
static uint32_t find_busiest(const struct finder *finder)
{
	uint32_t best = RECORDING_NONE;
	uint64_t best_reach = 0;
	vector_for_each(thread, &finder->threads) {
		const struct candidate *candidate = &finder->candidates.items[*thread];
		uint64_t reach = MIN(candidate->reach, finder->window.to);
		if (!is_in_window(finder, *thread) || reach < best_reach ||
		    (reach == best_reach &&
		     candidate->running <= finder->candidates.items[best].running))
			continue;
		best = *thread;
		best_reach = reach;
	}
	return best;
}

static int walk_span(struct finder *finder)
{
	struct critical_path *path = finder->path;
	enum path_end end = finder->tid ? PATH_END_ASKED : PATH_END_EXIT;
	uint32_t thread = finder->tid ? find_asked(finder) : find_last_exit(finder);
	if (thread == RECORDING_NONE && !finder->tid) {
		end = PATH_END_BUSIEST;
		thread = find_busiest(finder);
	}
	if (thread == RECORDING_NONE)
		return 0;
	struct path_walk walk = {.path = path,
				 .recording = finder->recording,
				 .sleeps = &finder->log.sleeps,
				 .lives = finder->lives.items,
				 .span = finder->span,
				 .window = finder->window};
	uint64_t before = path->duration;
	/* A wait that goes on past the window is followed from its end, where its waker is known.
	 */
	TRY(path_walk_back(&walk, thread,
			   end == PATH_END_EXIT ? finder->lives.items[thread].last
						: finder->candidates.items[thread].reach,
			   finder->error));
	if (path->duration == before)
		return 0;
	uint64_t from =
		MAX(finder->recording->spans.items[finder->span - 1].start, finder->window.from);
	path->unreached_ns =
		add_saturating(path->unreached_ns, MAX(walk.earliest.start, from) - from);
	path->walks++;
	path->end_thread = thread;
	path->end = end;
	return 0;
}

static int end_span(struct finder *finder)
{
	vector_for_each(thread, &finder->threads)
		TRY(sleep_log_flush(&finder->log, *thread, finder->error));
	TRY(walk_span(finder));
	sorter_deinit(&finder->log.sleeps);
	finder->log.sleeps = path_sleeps_create();
	finder->threads.count = 0;
	return 0;
}

static int take_interval(void *context, const struct sched_interval *interval)
{
	struct finder *finder = context;
	if (unlikely(finder->at.span != finder->span)) {
		TRY(end_span(finder));
		finder->span = finder->at.span;
		finder->window = selection_window(
			finder->selection, &finder->recording->spans.items[finder->span - 1]);
	}
	struct path_life *life = &finder->lives.items[interval->thread];
	struct candidate *candidate = &finder->candidates.items[interval->thread];
	if (unlikely(life->span != finder->span)) {
		*life = (struct path_life){finder->span, RECORDING_NONE, .first = interval->start};
		*candidate = (struct candidate){0};
		TRY(vector_append(&finder->threads, interval->thread));
	}
	life->last = interval->end;
	uint64_t start = MAX(interval->start, finder->window.from);
	uint64_t end = MIN(interval->end, finder->window.to);
	if (start < end) {
		candidate->reach = interval->end;
		candidate->running += interval->state == TASK_RUNNING ? end - start : 0;
	}
	return sleep_log_take_interval(&finder->log, interval, finder->error);
}

static int take_event(void *context, const struct replay_event *event, struct error *error UNUSED)
{
	return sleep_log_take_event(&((struct finder *)context)->log, event);
}

static int explain_no_path(const struct profile *whole, const struct selection *selection,
			   uint32_t tid, struct error *error)
{
	const struct recording *recording = whole->recording;
	CLEANUP(buffer_deinit) struct buffer command = {0};
	profile_add_report_command(&command, whole, "--view threads");
	TRY(buffer_status(&command));
	const char *subject =
		recording->inputs.count == 1 ? recording->inputs.items[0].name : "the input";
	const char *when = selection->from || selection->to ? " during --time" : "";
	if (tid)
		return error_set(error, ENODATA,
				 "%s has no thread %" PRIu32
				 "%s for the path to end at; see its threads with: %s",
				 subject, tid, when, buffer_text(&command));
	return error_set(error, ENODATA,
			 "%s has no critical path%s; see when its threads lived with: %s", subject,
			 when, buffer_text(&command));
}

static int find_in_whole(struct critical_path *path, const struct profile *whole,
			 const struct selection *selection, uint32_t tid, struct error *error)
{
	TRY(profile_require(whole, &(struct profile_query){.weight = WEIGHT_CRITICAL_PATH}, error));
	CLEANUP(finder_deinit)
	struct finder finder = {.path = path,
				.recording = whole->recording,
				.selection = selection,
				.tid = tid,
				.error = error,
				.log = {.sites.profile = whole, .sleeps = path_sleeps_create()}};
	TRY(vector_resize(&path->thread_ns, whole->threads.count));
	TRY(vector_resize(&finder.lives, whole->threads.count));
	TRY(vector_resize(&finder.candidates, whole->threads.count));
	const struct timeline_consumer consumer = {&finder, .interval = take_interval,
						   .event = take_event, .position = &finder.at};
	TRY(timeline_replay(whole, &consumer, error));
	TRY(end_span(&finder));
	return path->duration ? 0 : explain_no_path(whole, selection, tid, error);
}

int critical_path_find(struct critical_path *path, const struct profile *profile, uint32_t tid,
		       struct error *error)
{
	static const struct selection everything;
	path->slices = slices_create();
	if (profile->refiner && !profile->path && selection_is_everything(profile->selection))
		return find_in_whole(path, profile, profile->selection, tid, error);
	/* The cause of a wait needs the names of its frames, whichever thread it is in. */
	CLEANUP(profile_deinit) struct profile whole = {0};
	TRY(profile_aggregate(&whole, profile->recording, &everything, GROUP_BY_THREAD, error));
	return find_in_whole(path, &whole, profile->selection, tid, error);
}
