/*
 * The offline HTML page. Its script and style are the files in assets/. Its data is a few
 * compressed parts (parts.h), each unpacked only when it is needed:
 *
 *	about	JSON: titles, names, threads, counters, and a description of each view
 *	labels	the name, kind and module of each label
 *	roles	what focus, hide and fold-recursion need to know of each label
 *	view-N	one weight's call tree, and the rows that weigh it (view.c)
 *	series	when the weight of each row arose (report/analysis/entry_series.h)
 *	lanes	each thread's states over time (lanes.c)
 *	path	each thread's time on the critical path, if there is one (marks.c)
 *	chart	each thread's stacks in order of time (chart.c)
 *	lines-N, sources	the weights of one view by source line, and the files (source.h)
 *
 * The page adds up what lib/profile has weighed, so its numbers are those of `collapse`.
 */
#pragma once

#include "diff/diff.h"
#include "report/analysis/entry_series.h"
#include "report/formats/html/labels.h"
#include "report/formats/html/source.h"
#include "report/report.h"
#include "report/text/value.h"
#include "tree/tree.h"

struct viewer {
	struct report *report;
	json_t *about;
	struct buffer parts;
	struct viewer_labels labels;
	struct viewer_source source;
	struct time_axis axis;
	struct string_pool series;	 /* the keys of the series that the rows refer to */
	VECTOR(uint32_t) lane_of_thread; /* PROFILE_NONE for a thread that is not shown */
	VECTOR(uint32_t) thread_of_lane;
	VECTOR(uint64_t) path_time_of_lane; /* empty without a critical path */
};

/* Each adds its keys to `about`, and its parts. Those with no `error` give 0 or -ENOMEM. */
int viewer_add_facts(struct viewer *viewer);
int viewer_add_written(struct viewer *viewer);
int viewer_add_lanes(struct viewer *viewer);
int viewer_add_marks(struct viewer *viewer, struct error *error);
int viewer_add_counters(struct viewer *viewer, struct error *error);
int viewer_add_views(struct viewer *viewer, struct error *error);
int viewer_add_series(struct viewer *viewer, struct error *error);   /* after the views */
int viewer_add_findings(struct viewer *viewer, struct error *error); /* after lanes and marks */

/* Adds the finding of a comparison for one of the page's views. Gives 0 or -ENOMEM. */
int viewer_add_verdict(struct viewer *viewer, const struct profile_diff *diff, const json_t *view);

/* Adds the flame chart, if it is drawn from `tree`, which is that of the view with this index. */
int viewer_add_chart(struct viewer *viewer, const struct profile_tree *tree, size_t view,
		     struct error *error);
