/* Turns a call tree into the boxes of a flame graph, leaving out those too narrow to see. */
#pragma once

#include "diff/diff.h"
#include "report/formats/svg/flame.h"

enum flame_kind flame_kind_of(const struct profile_label *label);

/*
 * Fills flame->boxes, which borrow the tree's names, as flame->style asks. If the style gives no
 * minimum width, this sets one that keeps the graph to a handy size. `diff` is the comparison that
 * the tree belongs to, or NULL. Gives 0 or -ENOMEM.
 */
MUST_CHECK int flame_lay_out(struct flame *flame, const struct profile *profile,
			     const struct profile_tree *tree, const struct profile_diff *diff);
