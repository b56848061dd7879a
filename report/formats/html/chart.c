/*
 * Writes the flame chart's part: the track of each lane (report/analysis/chart.h). Its stacks are
 * the nodes of one view's tree, which is in that view's own part.
 */
#include "report/analysis/chart.h"

#include "report/formats/html/lanes.h"
#include "report/formats/html/viewer.h"
#include "report/formats/svg/layout.h"

/* In the order in which tracks.js reads them. */
enum chart_column {
	TRACK_LENGTHS,
	TRACK_GRAINS,
	PIECE_STACKS,
	PIECE_STATES,
	PIECE_FLAGS, /* twice the enum piece_order, and 1 more if it is folded */
	PIECE_LENGTHS,
	PIECE_SAMPLES,
	CHART_COLUMNS,
};

static void add_track(struct part_column *columns, const struct track *track)
{
	bool has_blocks = false;
	vector_for_each(piece, &track->pieces) {
		column_add(&columns[PIECE_STACKS], piece->stack);
		column_add(&columns[PIECE_STATES], piece->state);
		column_add(&columns[PIECE_FLAGS], 2U * piece->order + piece->folded);
		column_add(&columns[PIECE_LENGTHS], piece->length);
		column_add(&columns[PIECE_SAMPLES], piece->samples);
		has_blocks |= piece->order != PIECE_EXACT;
	}
	column_add(&columns[TRACK_LENGTHS], track->pieces.count);
	column_add(&columns[TRACK_GRAINS], has_blocks ? track->grain : 0);
}

static int add_tracks(struct viewer *viewer, const struct profile_tree *tree,
		      struct part_column *columns, struct error *error)
{
	CLEANUP(chart_deinit)
	struct chart chart = {.context = {.axis = &viewer->axis, .tree = tree},
			      .matcher = &viewer->report->matcher};
	TRY(chart_fill(&chart, error));
	vector_for_each(thread, &viewer->thread_of_lane)
		add_track(columns, &chart.tracks.items[*thread]);
	return 0;
}

/*
 * Each state has a layer of the lanes, and a marker for its time that has no stack. One more
 * marker, after those, stands for folded calls. The page adds the markers to its labels.
 */
static int add_states(json_t *chart)
{
	const struct profile_label unsampled = {.name = "[not sampled]", .kind = LABEL_ROOT};
	const struct profile_label folded = {.name = "[brief calls]", .kind = LABEL_ROOT};
	json_t *states = value_add_array(chart, "states");
	json_t *markers = value_add_array(chart, "markers");
	for (enum task_state state = 0; state < TASK_STATE_COUNT; state++) {
		bool is_running = state == TASK_RUNNING;
		TRY(value_append(states, json_pack("{so sb sb}", "layer",
						   value_count(viewer_layer_of(state)), "isRunning",
						   is_running, "isWait", sched_is_wait(state))));
		TRY(value_append(markers,
				 viewer_marker(is_running ? unsampled : label_of_wait(state))));
	}
	return value_append(markers, viewer_marker(folded));
}

static bool is_chart_weight(const struct recording *recording, enum profile_weight weight)
{
	return recording->has_switches ? profile_weight_is_wall(weight) : weight == WEIGHT_ON_CPU;
}

int viewer_add_chart(struct viewer *viewer, const struct profile_tree *tree, size_t view,
		     struct error *error)
{
	if (!viewer->axis.buckets ||
	    !is_chart_weight(&viewer->report->recording, tree->query.weight))
		return 0;
	json_t *chart = json_pack("{so s[iii]}", "view", value_count(view), "ownKinds",
				  FLAME_PROGRAM, FLAME_JIT, FLAME_PYTHON);
	TRY(value_set(viewer->about, "chart", chart));
	TRY(add_states(chart));
	struct part_column columns[CHART_COLUMNS] = {0};
	int result = add_tracks(viewer, tree, columns, error);
	if (result == 0)
		result = part_add_columns(&viewer->parts, "chart", columns, CHART_COLUMNS);
	columns_deinit(columns, CHART_COLUMNS);
	return result;
}
