/*
 * Writes the data for one weight on the page: its call tree, and rows that each add an amount to a
 * node. Each row names a thread and a time series, by which the page filters it. In --wall, a
 * sample's weight depends on the selected range, because the thread's running time in that range is
 * shared among its samples in that range. Such a row refers to a run-time record. That holds the
 * series of the thread's running time and of its samples, and the node that gets the running time
 * of a range with no sample.
 *
 * Where samples are shared out by period, it is the selected samples that are shared. So the view
 * has a pool for each thread, with the number and the periods of all its samples, and marks the
 * rows that draw on the pools.
 */
#pragma once

#include "diff/diff.h"
#include "report/formats/html/viewer.h"

/* Adds the part "view-`index`". Gives 0 or -ENOMEM. */
int viewer_add_view_part(struct viewer *viewer, const struct profile_tree *tree, size_t index);

/* Columns hold only integers, so a variance is stored as a multiple of this. */
#define VIEW_VARIANCE_SCALE (1.0 / 64)

/*
 * The same for a comparison. It has a row for each node, with the later side's weight, and also
 * columns for the base's weight and for the variance of the change.
 */
int viewer_add_diff_part(struct viewer *viewer, const struct profile_diff *diff, size_t index);
