#include "report/formats/html/view.h"

#include "base/id_map.h"

/* The columns of a "view-N" part, in the order in which data.js reads them. */
enum view_column {
	NODE_PARENTS,
	NODE_LABELS,
	ROW_NODES,
	ROW_THREADS,
	ROW_SERIES,
	ROW_RUN_TIMES,
	ROW_AMOUNTS,
	RUN_TIME_NODES,
	RUN_TIME_THREADS,
	RUN_TIME_RUNNING,
	RUN_TIME_SAMPLED,
	RUN_TIME_AMOUNTS,
	BASE_AMOUNTS,
	BASE_VARIANCES,
	ROW_POOLED, /* this and the rest are empty unless samples are shared out by period */
	POOL_THREADS,
	POOL_COUNT_SERIES,
	POOL_PERIOD_SERIES,
	POOL_COUNTS,
	POOL_PERIODS,
	VIEW_COLUMNS,
};

struct row {
	uint32_t node;
	uint32_t weighed; /* an index in the entries of the tree's weights */
};

struct pool {
	uint64_t count;
	uint64_t period;
};

struct view_writer {
	struct viewer *viewer;
	const struct profile_tree *tree;
	struct part_column columns[VIEW_COLUMNS];
	struct id_map run_times;       /* from a series of samples to its record, counted from 1 */
	struct id_map stackless_nodes; /* the "[no stack]" child of each node that has one */
	VECTOR(uint64_t) run_time_amounts;
	struct id_map pool_places; /* by a pool's series of counts */
	VECTOR(struct pool) pools;
};

static void view_writer_deinit(struct view_writer *writer)
{
	columns_deinit(writer->columns, VIEW_COLUMNS);
	id_map_deinit(&writer->run_times);
	id_map_deinit(&writer->stackless_nodes);
	vector_deinit(&writer->run_time_amounts);
	id_map_deinit(&writer->pool_places);
	vector_deinit(&writer->pools);
}

static int add_nodes(struct view_writer *writer)
{
	const struct profile_tree *tree = writer->tree;
	AUTO_FREE uint32_t *ids_plus_one = calloc(tree->labels.count, sizeof(uint32_t));
	if (!ids_plus_one)
		return -ENOMEM;
	for (uint32_t i = 0; i < tree->nodes.count; i++) {
		const struct tree_node *node = &tree->nodes.items[i];
		const struct profile_label *label = profile_tree_label(tree, i);
		uint32_t *id = &ids_plus_one[node->label];
		if (!*id) {
			TRY(viewer_labels_add(
				&writer->viewer->labels, label,
				recording_module_name(writer->viewer->report->profile.recording,
						      label->module),
				id));
			++*id;
		}
		column_add(&writer->columns[NODE_PARENTS], i - node->parent);
		column_add(&writer->columns[NODE_LABELS], *id - 1);
		if (label->marker == LABEL_MARKER_NO_STACK)
			TRY(id_map_set(&writer->stackless_nodes, node->parent, i));
	}
	return 0;
}

/*
 * Finds the "[no stack]" node of the thread that node `below` belongs to. A range of time may need
 * that node although the whole recording does not, so it is added if the tree lacks it.
 */
static int find_stackless_node(struct view_writer *writer, uint32_t below, uint32_t *node)
{
	const struct profile_label marker = label_of_marker(LABEL_MARKER_NO_STACK);
	const struct tree_node *nodes = writer->tree->nodes.items;
	while (nodes[below].depth > 1)
		below = nodes[below].parent;
	const uint32_t *known = id_map_find(&writer->stackless_nodes, below);
	*node = known ? *known : (uint32_t)writer->columns[NODE_PARENTS].count;
	if (known)
		return 0;
	uint32_t label;
	TRY(viewer_labels_add(&writer->viewer->labels, &marker, "", &label));
	column_add(&writer->columns[NODE_PARENTS], *node - below);
	column_add(&writer->columns[NODE_LABELS], label);
	return id_map_set(&writer->stackless_nodes, below, *node);
}

/* Finds or adds the run-time record (view.h) of the thread that an entry of samples belongs to. */
static int find_run_time(struct view_writer *writer, const struct profile_entry *entry,
			 uint32_t node, uint32_t *run_time)
{
	struct viewer *viewer = writer->viewer;
	uint32_t sampled, running, stackless = 0;
	TRY(entry_series_thread(&viewer->series, entry, &sampled, &running));
	const uint32_t *known = id_map_find(&writer->run_times, sampled);
	*run_time = known ? *known : (uint32_t)writer->run_times.count + 1;
	if (known)
		return 0;
	if (profile_matcher_keeps(&viewer->report->matcher, entry->thread, TASK_RUNNING, 0, 0))
		TRY(find_stackless_node(writer, node, &stackless));
	column_add(&writer->columns[RUN_TIME_NODES], stackless);
	column_add(&writer->columns[RUN_TIME_THREADS], viewer->lane_of_thread.items[entry->thread]);
	column_add(&writer->columns[RUN_TIME_RUNNING], running);
	column_add(&writer->columns[RUN_TIME_SAMPLED], sampled);
	return id_map_set(&writer->run_times, sampled, *run_time);
}

static int add_row(struct view_writer *writer, const struct row *row, uint32_t previous_node)
{
	struct viewer *viewer = writer->viewer;
	const struct profile_weights *weights = &writer->tree->weights;
	const struct weighed_entry *weighed = &weights->entries.items[row->weighed];
	const struct profile_entry *entry = &viewer->report->profile.entries.items[weighed->entry];
	uint32_t series = 0, run_time = 0;
	if (viewer->axis.buckets)
		TRY(entry_series_own(&viewer->series, &viewer->report->profile, entry,
				     weights->unit == PROFILE_UNIT_SAMPLES && !weights->by_period,
				     &series));
	if (series && entry->kind == ENTRY_SAMPLES &&
	    profile_weight_is_wall(writer->tree->query.weight) &&
	    viewer->report->recording.has_switches) {
		TRY(find_run_time(writer, entry, row->node, &run_time));
		TRY(vector_resize(&writer->run_time_amounts, writer->run_times.count));
		writer->run_time_amounts.items[run_time - 1] += weighed->amount;
	}
	column_add(&writer->columns[ROW_NODES], row->node - previous_node);
	column_add(&writer->columns[ROW_THREADS], viewer->lane_of_thread.items[entry->thread]);
	column_add(&writer->columns[ROW_SERIES], series);
	column_add(&writer->columns[ROW_RUN_TIMES], run_time);
	column_add(&writer->columns[ROW_AMOUNTS], weighed->amount);
	if (weights->by_period)
		column_add(&writer->columns[ROW_POOLED], entry->kind == ENTRY_SAMPLES);
	return 0;
}

static int add_to_pool(struct view_writer *writer, const struct profile_entry *entry)
{
	struct viewer *viewer = writer->viewer;
	uint32_t counts, periods;
	TRY(entry_series_pool(&viewer->series, entry, &counts, &periods));
	const uint32_t *known = id_map_find(&writer->pool_places, counts);
	uint32_t place = known ? *known : (uint32_t)writer->pools.count;
	if (!known) {
		TRY(id_map_set(&writer->pool_places, counts, place));
		TRY(vector_append(&writer->pools, (struct pool){0}));
		column_add(&writer->columns[POOL_THREADS],
			   viewer->lane_of_thread.items[entry->thread]);
		column_add(&writer->columns[POOL_COUNT_SERIES], counts);
		column_add(&writer->columns[POOL_PERIOD_SERIES], periods);
	}
	struct pool *pool = &writer->pools.items[place];
	pool->count = add_saturating(pool->count, entry->count);
	pool->period = add_saturating(pool->period, entry->period);
	return 0;
}

/* The pools include the samples that --grep and its like leave out of the view. */
static int add_pools(struct view_writer *writer)
{
	vector_for_each(entry, &writer->viewer->report->profile.entries)
		if (entry->kind == ENTRY_SAMPLES && entry->on_cpu)
			TRY(add_to_pool(writer, entry));
	vector_for_each(pool, &writer->pools) {
		column_add(&writer->columns[POOL_COUNTS], pool->count);
		column_add(&writer->columns[POOL_PERIODS], pool->period);
	}
	return 0;
}

static int compare_rows(const void *first, const void *second)
{
	const struct row *a = first, *b = second;
	return a->node != b->node ? COMPARE(a->node, b->node) : COMPARE(a->weighed, b->weighed);
}

static int add_rows(struct view_writer *writer)
{
	AUTO_VECTOR VECTOR(struct row) rows = {0};
	for (uint32_t i = 0; i < writer->tree->entry_nodes.count; i++)
		TRY(vector_append(&rows, (struct row){writer->tree->entry_nodes.items[i], i}));
	vector_sort(&rows, compare_rows);
	for (size_t i = 0; i < rows.count; i++)
		TRY(add_row(writer, &rows.items[i], i ? rows.items[i - 1].node : 0));
	vector_for_each(time, &writer->run_time_amounts)
		column_add(&writer->columns[RUN_TIME_AMOUNTS], *time);
	return 0;
}

static int add_part(struct view_writer *writer, size_t index)
{
	char name[32];
	(void)snprintf(name, sizeof(name), "view-%zu", index);
	return part_add_columns(&writer->viewer->parts, name, writer->columns, VIEW_COLUMNS);
}

int viewer_add_view_part(struct viewer *viewer, const struct profile_tree *tree, size_t index)
{
	CLEANUP(view_writer_deinit)
	struct view_writer writer = {.viewer = viewer, .tree = tree};
	TRY(add_nodes(&writer));
	TRY(add_rows(&writer));
	if (tree->weights.by_period)
		TRY(add_pools(&writer));
	return add_part(&writer, index);
}

int viewer_add_diff_part(struct viewer *viewer, const struct profile_diff *diff, size_t index)
{
	CLEANUP(view_writer_deinit)
	struct view_writer writer = {.viewer = viewer, .tree = &diff->tree};
	TRY(add_nodes(&writer));
	for (size_t i = 0; i < diff->nodes.count; i++) {
		const struct diff_change *self = &diff->nodes.items[i].self;
		column_add(&writer.columns[ROW_NODES], i > 0);
		column_add(&writer.columns[ROW_THREADS], 0);
		column_add(&writer.columns[ROW_SERIES], 0);
		column_add(&writer.columns[ROW_RUN_TIMES], 0);
		column_add(&writer.columns[ROW_AMOUNTS], self->after);
		column_add(&writer.columns[BASE_AMOUNTS], self->before);
		column_add(&writer.columns[BASE_VARIANCES],
			   (uint64_t)MIN(self->variance / VIEW_VARIANCE_SCALE + 0.5, 0x1p53));
	}
	return add_part(&writer, index);
}
