/*
 * The call tree of one weight. Each path from the root is a folded line: the thread, its frames,
 * and for a wait its state and its waker. Siblings share a name only if they are different
 * functions (profile/identity.h), and never with the query's `by_name`, which takes the identities
 * away.
 *
 * The nodes are stored depth first, with siblings in the byte order of their names. So the root is
 * node 0, a parent comes before its children, and a subtree is one range of the array. A node's
 * first child follows it, and its next sibling is at its `end`. Trees can be thousands of levels
 * deep: walk the array, and do not recurse.
 *
 * A tree owns its nodes and borrows its profile's strings. It cannot be changed once it is built.
 */
#pragma once

#include "profile/weights.h"

struct tree_node {
	uint32_t label; /* in the tree's `labels` */
	uint32_t parent;
	uint32_t end; /* its subtree is the nodes from itself up to, but not including, this one */
	uint32_t depth; /* 0 for the root */
	uint64_t total; /* of its subtree, rounded to a whole number; never 0 */
};

struct profile_tree {
	VECTOR(struct tree_node) nodes;
	VECTOR(struct profile_label) labels; /* the profile's, at the same indexes, and then more */
	struct profile_query query;
	struct profile_weights weights; /* its unit, and the entries that it was made from */
	/* The node at which each entry ends or, if that rounded to nothing, its nearest ancestor.
	 */
	VECTOR(uint32_t) entry_nodes;
	uint64_t scale; /* a node's weight of this much is one unit; 1 without `keep_fractions` */
	struct string_pool strings; /* the names that the profile does not have */
};

/* Fills a zeroed tree, which must be released even after a failure. Fails as profile_weigh(). */
int profile_tree_build(struct profile_tree *tree, const struct profile *profile,
		       const struct profile_query *query, struct error *error);

/*
 * Fills a zeroed tree with the stacks of `tree` read backwards, so that the root's children are the
 * innermost frames and each node's children are its callers. Such a tree can be far larger than the
 * original, so a node that weighs less than `min_total` gets no children.
 *
 * The result borrows the strings of `tree`, and has only nodes, labels and `entry_nodes`. Those say
 * where the self weight of each node of `tree` went. Gives 0 or -ENOMEM.
 */
MUST_CHECK int profile_tree_invert(struct profile_tree *inverted, const struct profile_tree *tree,
				   uint64_t min_total);

void profile_tree_deinit(struct profile_tree *tree);

static inline const struct profile_label *profile_tree_label(const struct profile_tree *tree,
							     uint32_t node)
{
	return &tree->labels.items[tree->nodes.items[node].label];
}

/* The weight of the stacks that end at the node. Most nodes have none, so it is not stored. */
static inline uint64_t profile_tree_self(const struct profile_tree *tree, uint32_t node)
{
	const struct tree_node *nodes = tree->nodes.items;
	uint64_t self = nodes[node].total;
	for (uint32_t child = node + 1; child < nodes[node].end; child = nodes[child].end)
		self -= nodes[child].total;
	return self;
}
