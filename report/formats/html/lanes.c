/*
 * The lanes of the page's timeline. Each thread has one, busiest first, and each lane has a time
 * series for each state.
 */
#include "report/formats/html/lanes.h"

#include "profile/timeline.h"
#include "report/formats/html/viewer.h"
#include "report/formats/svg/palette.h"

/* The states that a lane shows, in the order in which it stacks them from the bottom. */
static const struct {
	const char *label;
	enum flame_kind colour;
} layers[] = {
	{"running", FLAME_PROGRAM},
	{"waiting for a CPU", FLAME_RUNNABLE},
	{"uninterruptible", FLAME_UNINTERRUPTIBLE},
	{"sleeping", FLAME_SLEEPING},
	{"other wait", FLAME_OTHER_WAIT},
	{"unknown", FLAME_MISSING},
};

uint32_t viewer_layer_of(enum task_state state)
{
	static const uint8_t layer_of[TASK_STATE_COUNT] = {
		[TASK_RUNNING] = 0,  [TASK_RUNNABLE] = 1, [TASK_UNINTERRUPTIBLE] = 2,
		[TASK_SLEEPING] = 3, [TASK_STOPPED] = 4,  [TASK_BLOCKED] = 4,
		[TASK_UNKNOWN] = 5,
	};
	return layer_of[state];
}

static uint32_t series_of(uint32_t lane, enum task_state state)
{
	return 1 + lane * (uint32_t)ARRAY_LENGTH(layers) + viewer_layer_of(state);
}

static int compare_threads(const void *first, const void *second)
{
	const struct profile_thread *a = *(const struct profile_thread *const *)first;
	const struct profile_thread *b = *(const struct profile_thread *const *)second;
	if (a->time[TASK_RUNNING] != b->time[TASK_RUNNING])
		return COMPARE(b->time[TASK_RUNNING], a->time[TASK_RUNNING]);
	return a->samples != b->samples ? COMPARE(b->samples, a->samples) : COMPARE(a, b);
}

static int list_threads(struct viewer *viewer, json_t *list)
{
	const struct profile *profile = &viewer->report->profile;
	AUTO_VECTOR VECTOR(const struct profile_thread *) shown = {0};
	vector_for_each(thread, &profile->threads) {
		TRY(vector_append(&viewer->lane_of_thread, PROFILE_NONE));
		if (profile_shows_thread(profile, thread))
			TRY(vector_append(&shown, thread));
	}
	vector_sort(&shown, compare_threads);
	for (uint32_t lane = 0; lane < shown.count; lane++) {
		const struct profile_thread *thread = shown.items[lane];
		viewer->lane_of_thread.items[thread - profile->threads.items] = lane;
		TRY(vector_append(&viewer->thread_of_lane,
				  (uint32_t)(thread - profile->threads.items)));
		TRY(value_append(list, json_pack("{ss so}", "comm", thread->comm, "tid",
						 value_count(thread->tid))));
	}
	return 0;
}

static int describe_time(struct viewer *viewer)
{
	const struct profile *profile = &viewer->report->profile;
	const struct time_axis *axis = &viewer->axis;
	json_t *time = json_pack("{so so so sb}", "start",
				 value_count(axis->start - profile->recording->origin), "step",
				 value_count(axis->step), "buckets", value_count(axis->buckets),
				 "hasSwitches", profile->recording->has_switches);
	TRY(value_set(viewer->about, "time", time));
	json_t *states = value_add_array(time, "states");
	for (size_t i = 0; i < ARRAY_LENGTH(layers); i++)
		TRY(value_append(states,
				 json_pack("{ss so}", "label", layers[i].label, "fill",
					   viewer_colour(palette_kinds[layers[i].colour].fill))));
	return 0;
}

struct lanes {
	const struct viewer *viewer;
	struct series_set *set;
};

static int take_interval(void *context, const struct sched_interval *interval)
{
	struct lanes *lanes = context;
	uint32_t lane = lanes->viewer->lane_of_thread.items[interval->thread];
	if (lane == PROFILE_NONE)
		return 0;
	return series_add_span(lanes->set, &lanes->viewer->axis, series_of(lane, interval->state),
			       interval->start, interval->end);
}

/* Without switches, all that is known of a thread is when it was sampled. */
static int take_sample(void *context, const struct replay_sample *sample)
{
	struct lanes *lanes = context;
	uint32_t lane = lanes->viewer->lane_of_thread.items[sample->thread];
	const struct recording *recording = &lanes->viewer->report->recording;
	if (lane == PROFILE_NONE || recording->has_switches ||
	    recording->sources.items[sample->source].is_off_cpu)
		return 0;
	return series_add_at(lanes->set, &lanes->viewer->axis, series_of(lane, TASK_RUNNING),
			     sample->time, sample->count);
}

int viewer_add_lanes(struct viewer *viewer)
{
	json_t *threads = value_add_array(viewer->about, "threads");
	/* A comparison has no lanes, since two recordings share neither threads nor times. */
	if (threads && viewer->report->before)
		return 0;
	TRY(threads ? list_threads(viewer, threads) : -ENOMEM);
	return viewer->axis.buckets ? describe_time(viewer) : 0;
}

/* One replay fills the series of the lanes and those that the views have asked for. */
int viewer_add_series(struct viewer *viewer, struct error *error)
{
	if (!viewer->axis.buckets)
		return 0;
	CLEANUP(series_set_deinit) struct series_set of_lanes = {0};
	CLEANUP(series_set_deinit) struct series_set of_rows = {0};
	struct lanes lanes = {viewer, &of_lanes};
	const struct timeline_consumer consumer = {&lanes, take_sample, .interval = take_interval};
	TRY(entry_series_fill(&viewer->series, &viewer->report->profile, &viewer->axis, &of_rows,
			      &consumer, error));
	TRY(part_add_series(&of_lanes,
			    (uint32_t)(viewer->thread_of_lane.count * ARRAY_LENGTH(layers)),
			    "lanes", &viewer->parts));
	return part_add_series(&of_rows, (uint32_t)string_pool_count(&viewer->series) - 1, "series",
			       &viewer->parts);
}
