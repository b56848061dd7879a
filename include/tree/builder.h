/*
 * The trie builder, through which every call tree is made: a profile's, a comparison's and an
 * inverted one. The caller starts at node 0, descends once for each label of a stack, and adds the
 * stack's amount to the node that it reached. Finishing sorts and rounds the trie into the tree.
 *
 * The builder borrows the tree. The caller fills the tree's `labels`, whose names must be interned,
 * since they are compared by pointer. A node's number in the trie is not its index in the tree; the
 * tree's `entry_nodes` say where each stack ended up. Each function gives 0 or a negative errno.
 */
#pragma once

#include "tree/tree.h"

/* In a link, 0 means that there is no such node. */
struct trie_node {
	uint32_t label;
	uint32_t parent;
	uint32_t first_child;
	uint32_t next_sibling;
	union {
		float priority; /* of `label`, while stacks are being added */
		uint32_t index; /* in the tree, once the node has been placed there */
	};
};

struct tree_builder {
	struct profile_tree *tree;
	uint64_t nodes_max;
	VECTOR(struct trie_node) nodes;
	/* Finds children by parent and label. It leaves out first children, as most nodes are. */
	struct hash_index later_children;
	VECTOR(uint64_t) amounts; /* of each stack that was added, in order */
};

/* Prepares a zeroed builder. `root_label` is an index in the tree's labels. */
MUST_CHECK int tree_builder_init(struct tree_builder *builder, struct profile_tree *tree,
				 uint32_t root_label, uint64_t nodes_max);

/* The part of tree_builder_descend() for a node that already has children. */
MUST_CHECK int tree_builder_find_child(struct tree_builder *builder, uint32_t *node, uint32_t label,
				       float priority);

/*
 * Moves `*node` to its child whose label is alike, and makes that child if there is none. Of
 * several labels that are alike, the child keeps the first that came with the highest `priority`.
 * Gives -E2BIG once there are `nodes_max` nodes.
 */
MUST_CHECK static inline int tree_builder_descend(struct tree_builder *builder, uint32_t *node,
						  uint32_t label, float priority)
{
	uint32_t parent = *node;
	if (builder->nodes.count >= builder->nodes_max)
		return -E2BIG;
	if (builder->nodes.items[parent].first_child)
		return tree_builder_find_child(builder, node, label, priority);
	*node = builder->nodes.items[parent].first_child = (uint32_t)builder->nodes.count;
	return vector_append(&builder->nodes,
			     (struct trie_node){label, parent, .priority = priority});
}

/* Adds a stack that ends at `node`, and gives it the next place in the tree's `entry_nodes`. */
MUST_CHECK int tree_builder_add_stack(struct tree_builder *builder, uint32_t node, uint64_t amount);

/*
 * Writes the tree's nodes, with amounts divided by `divisor`, and leaves out what rounds to
 * nothing. Of the builder, only `amounts` can be used afterwards.
 */
MUST_CHECK int tree_builder_finish(struct tree_builder *builder, uint64_t divisor);

void tree_builder_deinit(struct tree_builder *builder);
