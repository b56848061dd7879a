/*
 * Inverts a call tree. All of its stacks climb from their innermost frames towards the root
 * together, one level in each round. So the weight of a new node is known at the end of the round
 * that made it, and the stacks of a light node can stop there.
 */
#include "tree/builder.h"

/* One stack on its way to the root. Both nodes are those of the original tree. */
struct cursor {
	uint32_t leaf; /* where the stack ends */
	uint32_t next; /* the frame to add in this round */
	uint64_t weight;
};

struct inverter {
	const struct profile_tree *tree;
	struct tree_builder builder;
	VECTOR(struct cursor) cursors;
	VECTOR(uint32_t) reached; /* by leaf: the node of the trie that its stack has come to */
	VECTOR(uint64_t) totals;  /* by node of the trie */
};

static void inverter_deinit(struct inverter *inverter)
{
	tree_builder_deinit(&inverter->builder);
	vector_deinit(&inverter->cursors);
	vector_deinit(&inverter->reached);
	vector_deinit(&inverter->totals);
}

static int compare_cursors(const void *a, const void *b)
{
	return COMPARE(((const struct cursor *)a)->next, ((const struct cursor *)b)->next);
}

static int climb_one_level(struct inverter *inverter, uint64_t min_total)
{
	const struct tree_node *nodes = inverter->tree->nodes.items;
	/* Where functions share a name, the new node gets the label that is first in the tree. */
	vector_sort(&inverter->cursors, compare_cursors);
	vector_for_each(cursor, &inverter->cursors) {
		uint32_t *reached = &inverter->reached.items[cursor->leaf];
		TRY(tree_builder_descend(&inverter->builder, reached, nodes[cursor->next].label,
					 0));
		TRY(vector_resize(&inverter->totals, inverter->builder.nodes.count));
		inverter->totals.items[*reached] += cursor->weight;
		cursor->next = nodes[cursor->next].parent;
	}
	size_t kept = 0;
	vector_for_each(cursor, &inverter->cursors)
		if (cursor->next &&
		    inverter->totals.items[inverter->reached.items[cursor->leaf]] >= min_total)
			inverter->cursors.items[kept++] = *cursor;
	inverter->cursors.count = kept;
	return 0;
}

int profile_tree_invert(struct profile_tree *inverted, const struct profile_tree *tree,
			uint64_t min_total)
{
	CLEANUP(inverter_deinit) struct inverter inverter = {.tree = tree};
	vector_for_each(label, &tree->labels)
		TRY(vector_append(&inverted->labels, *label));
	TRY(tree_builder_init(&inverter.builder, inverted, tree->nodes.items[0].label, UINT32_MAX));
	TRY(vector_resize(&inverter.reached, tree->nodes.count));
	for (uint32_t node = 1; node < tree->nodes.count; node++) {
		struct cursor cursor = {node, node, profile_tree_self(tree, node)};
		if (cursor.weight)
			TRY(vector_append(&inverter.cursors, cursor));
	}
	while (inverter.cursors.count)
		TRY(climb_one_level(&inverter, min_total));
	for (uint32_t node = 0; node < tree->nodes.count; node++)
		TRY(tree_builder_add_stack(&inverter.builder, inverter.reached.items[node],
					   profile_tree_self(tree, node)));
	return tree_builder_finish(&inverter.builder, 1);
}
