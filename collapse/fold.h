/* Writes a call tree as folded lines, `comm;outermost;...;innermost WEIGHT`, in byte order. */
#pragma once

#include <stdio.h>

#include "diff/diff.h"
#include "tree/pruned.h"

/*
 * `changes` is NULL, or the nodes of the comparison that the tree belongs to. With those, a line
 * has two weights: before, then after. It stops at a failed write, which is left for the caller to
 * find in `file`. Gives 0 or -ENOMEM.
 */
int fold_write(const struct profile_tree *tree, const struct diff_node *changes, FILE *file);

/* Writes the same lines as the whole tree would give. */
int fold_write_pruned(const struct pruned_tree *pruned, FILE *file);
