/*
 * A call tree as it is first put together: exact amounts, in no order. Node 0 is the root.
 *
 * Most nodes weigh nothing and have one child, made right after them. So a node is small, that
 * child is found next to it, and the few nodes with more to say keep it in a junction.
 */
#pragma once

#include "tree/tree.h"

struct draft_node {
	uint32_t label; /* in the tree's `labels`, whose names are interned */
	uint32_t parent;
	uint32_t junction; /* or 0 */
	union {
		float label_weight; /* of the heaviest call site, whose label it has */
		uint32_t place;	    /* in the tree, once it is laid out */
	};
};

struct draft_junction {
	uint64_t amount;
	uint64_t count;
	uint32_t first_branch; /* or 0 */
};

/* A child that does not follow its parent. */
struct draft_branch {
	uint32_t node;
	uint32_t next;
};

struct draft {
	struct profile_tree *tree;
	VECTOR(struct draft_node) nodes;
	VECTOR(struct draft_junction) junctions;
	VECTOR(struct draft_branch) branches;
	struct hash_index index; /* of the branches' nodes, by parent and name */
};

/* Each gives 0 or -ENOMEM. */
int draft_init(struct draft *draft, struct profile_tree *tree, uint32_t root_label);

int draft_find_or_add_child(struct draft *draft, uint32_t *node, uint32_t label);

/* Moves `*node` to its child with the label's name, which is made if need be. */
static inline int draft_descend(struct draft *draft, uint32_t *node, uint32_t label)
{
	if (*node + 1 != draft->nodes.count)
		return draft_find_or_add_child(draft, node, label);
	return vector_append(&draft->nodes,
			     (struct draft_node){.label = label, .parent = (*node)++});
}

int draft_add_weight(struct draft *draft, uint32_t node, uint64_t amount, uint64_t count);

/* Sorts and rounds the draft into the tree's nodes, and renumbers its `entry_nodes` to match. */
int draft_lay_out(struct draft *draft);

void draft_deinit(struct draft *draft);

static inline const char *draft_name(const struct draft *draft, uint32_t node)
{
	return draft->tree->labels.items[draft->nodes.items[node].label].name;
}

static inline bool draft_child_follows(const struct draft *draft, uint32_t node)
{
	return node + 1 < draft->nodes.count && draft->nodes.items[node + 1].parent == node;
}
