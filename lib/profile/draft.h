/* A call tree as it is first put together: exact amounts, in no order. Node 0 is the root. */
#pragma once

#include "profile/tree.h"

struct draft_node {
	const char *name; /* interned */
	uint32_t label;
	uint32_t parent;
	uint32_t first_child;
	uint32_t next_sibling;
	uint32_t children;
	float label_weight; /* of the heaviest call site, whose label it has */
	uint64_t amount;
	uint64_t count;
};

struct draft {
	VECTOR(struct draft_node) nodes;
	struct hash_index index; /* by parent and name, for parents with many children */
};

/* Each gives 0 or -ENOMEM. */
int draft_init(struct draft *draft, uint32_t root_label);

/* Moves `*node` to its child with that name, which is made if need be. */
int draft_descend(struct draft *draft, uint32_t *node, const char *name, uint32_t label);

/* Sorts and rounds the draft into the tree's nodes, and renumbers its `entry_nodes` to match. */
int draft_lay_out(const struct draft *draft, struct profile_tree *tree);

void draft_deinit(struct draft *draft);
