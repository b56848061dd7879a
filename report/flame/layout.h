/* Turns a call tree into the boxes of a flame graph, leaving out those too narrow to see. */
#pragma once

#include "profile/tree.h"
#include "report/flame/flame.h"

/* Fills flame->boxes as flame->style asks. They borrow from the tree. Gives 0 or -ENOMEM. */
MUST_CHECK int flame_lay_out(struct flame *flame, const struct profile *profile,
			     const struct profile_tree *tree);
