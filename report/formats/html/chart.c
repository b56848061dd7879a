/*
 * Writes the flame chart's part: the track of each lane (report/analysis/chart.h). Its stacks are
 * the nodes of one view's tree, which is in that view's own part.
 */
#include "report/analysis/chart.h"

#include "report/formats/html/viewer.h"

/* In the order in which tracks.js reads them. */
enum chart_column {
	TRACK_LENGTHS,
	TRACK_GRAINS,
	PIECE_STACKS,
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

static int add_label(struct viewer *viewer, struct profile_label label, json_t *list)
{
	uint32_t id;
	TRY(viewer_labels_add(&viewer->labels, &label, "", &id));
	return value_append(list, value_count(id));
}

/* The labels that the tree may lack: each state with no stack, and then the folded calls. */
static int add_labels(struct viewer *viewer, json_t *list)
{
	const struct profile_label unsampled = {.name = "[not sampled]", .kind = LABEL_MARKER};
	const struct profile_label folded = {.name = "[brief calls]", .kind = LABEL_MARKER};
	for (enum task_state state = 0; state < TASK_STATE_COUNT; state++)
		TRY(add_label(viewer, state == TASK_RUNNING ? unsampled : label_of_wait(state),
			      list));
	return add_label(viewer, folded, list);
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
	json_t *chart = json_pack("{so si}", "view", value_count(view), "running", TASK_RUNNING);
	TRY(value_set(viewer->about, "chart", chart));
	TRY(add_labels(viewer, value_add_array(chart, "labels")));
	struct part_column columns[CHART_COLUMNS] = {0};
	int result = add_tracks(viewer, tree, columns, error);
	if (result == 0)
		result = part_add_columns(&viewer->parts, "chart", columns, CHART_COLUMNS);
	columns_deinit(columns, CHART_COLUMNS);
	return result;
}
