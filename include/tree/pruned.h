/*
 * A call tree that stops wherever only one path goes on. Deep stacks that all differ make a tree of
 * which nearly every node is on such a tail, so this has a few nodes for each stack instead of one
 * for each frame. A tail is spelt again when it is asked for.
 *
 * Its order and its weights are those of the whole tree. It serves folded lines, which need only
 * names: which of several labels with one name a node has is not defined, nor are `entry_nodes`.
 */
#pragma once

#include "tree/tree.h"

struct pruned_tree {
	struct profile_tree tree;
	id_list tails; /* by node: one more than the index in `weights` of the entry that goes on */
	struct speller *speller;
};

/* As profile_tree_build(). The tree must not move. */
int pruned_tree_build(struct pruned_tree *pruned, const struct profile *profile,
		      const struct profile_query *query, struct error *error);
void pruned_tree_deinit(struct pruned_tree *pruned);

/* A node that has a tail has no children, and all its weight belongs at the end of the tail. */
static inline bool pruned_tree_has_tail(const struct pruned_tree *pruned, uint32_t node)
{
	return pruned->tails.items[node];
}

/* Gives the labels below such a node, which are good until the next call. Gives 0 or -ENOMEM. */
int pruned_tree_tail(const struct pruned_tree *pruned, uint32_t node, const uint32_t **labels,
		     size_t *count);
