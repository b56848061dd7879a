/*
 * The named call tree of one weight. Each path from the root is a folded line: the thread, its
 * frames, then any state frame and waker. Siblings have different names.
 *
 * Node 0 is the root, and so 0 also means "no node" in a link. Nodes are stored depth first, with
 * siblings in byte order of their names: a parent comes before its children, and a subtree is one
 * run of the array. Trees can be thousands of levels deep. A tree borrows its profile's strings.
 *
 * With the query's `join_runs`, frames that weigh nothing and have one callee need not be nodes:
 * they may be the run of a node above, which lies between that node and its only child. That makes
 * a deep tree several times smaller. Otherwise every run is empty.
 */
#pragma once

#include "profile/weights.h"

struct tree_node {
	uint32_t label; /* in the tree's `labels` */
	uint32_t parent;
	uint32_t first_child;
	uint32_t next_sibling;
	uint32_t depth; /* 0 for the root */
	uint32_t run;	/* where its run starts in the tree's `runs` */
	/* Whole units, rounded so that totals hold. No node has a total of 0. */
	uint64_t self;
	uint64_t total;
	/* The samples and waits behind those weights, by which to judge their noise. */
	uint64_t self_count;
	uint64_t total_count;
};

struct profile_tree {
	VECTOR(struct tree_node) nodes;
	VECTOR(struct profile_label) labels; /* the profile's, at the same indexes, and then more */
	struct profile_query query;
	struct profile_weights weights; /* its unit, and the entries that it was made from */
	VECTOR(uint32_t) entry_nodes;	/* where each of those ends, or its nearest ancestor */
	VECTOR(uint32_t) runs;		/* labels; each run ends with PROFILE_NONE */
	uint32_t depth;			/* of the deepest node */
	uint64_t scale; /* 1, or with keep_fractions how many of a node's weights make a unit */
	struct string_pool strings;
};

/* Fills a zeroed tree, which must be released even after a failure. Fails as profile_weigh(). */
int profile_tree_build(struct profile_tree *tree, const struct profile *profile,
		       const struct profile_query *query, struct error *error);
void profile_tree_deinit(struct profile_tree *tree);

static inline const struct profile_label *profile_tree_label(const struct profile_tree *tree,
							     uint32_t node)
{
	return &tree->labels.items[tree->nodes.items[node].label];
}
