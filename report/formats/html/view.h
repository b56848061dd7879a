/*
 * One weight on the page: its call tree, and rows that each add an amount to a node. A row has the
 * thread and the series by which the page filters it.
 *
 * In --wall, a sample's weight depends on the range, since the thread's running time there is
 * shared among its samples there. Such a row names a runner, which has both of those series, and
 * the node that gets the running time of a range with no sample.
 */
#pragma once

#include "diff/diff.h"
#include "report/formats/html/viewer.h"

/* Adds the part "view-`index`". Gives 0 or -ENOMEM. */
int viewer_add_view_part(struct viewer *viewer, const struct profile_tree *tree, size_t index);

/* Variances travel as whole numbers of this. */
#define VIEW_VARIANCE_SCALE (1.0 / 64)

/* The same for a comparison: rows have the later side, and each node its base and variance. */
int viewer_add_diff_part(struct viewer *viewer, const struct profile_diff *diff, size_t index);
