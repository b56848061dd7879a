/* Writes a call tree as folded lines, `comm;outermost;...;innermost WEIGHT`, in byte order. */
#pragma once

#include <stdio.h>

#include "diff/diff.h"

/* Stops at a failed write, which is left for the caller to find in `file`. Gives 0 or -ENOMEM. */
int fold_write(const struct profile_tree *tree, FILE *file);

/* The same, with two weights a line: before, then after. */
int fold_write_diff(const struct profile_diff *diff, FILE *file);
