/*
 * A call tree summed by function, which is a name in a module. A stack counts once towards a total
 * however often the function, or the call, recurs in it.
 *
 * Self weight goes to a stack's innermost frame. Every wait ends in the same few scheduler
 * functions, so a wait's goes to its innermost frame outside the kernel.
 */
#pragma once

#include "tree/tree.h"

struct function_sum {
	uint32_t id;
	const struct profile_label *label;
	const char *module; /* its short name, or "" */
	uint64_t self;
	uint64_t total;
};

struct function_list {
	VECTOR(struct function_sum) sums; /* heaviest first: by self, then by total */
};

struct function_table {
	const struct profile *profile;
	const struct profile_tree *tree;
	struct function_list all;
	VECTOR(struct function_sum) by_id; /* with no weights; id 0 is the root */
	uint32_t *node_ids;
	uint32_t *subtree_ends;
};

/* Each fills something zeroed, and gives 0 or -ENOMEM. The table borrows the tree. */
MUST_CHECK int function_table_build(struct function_table *table, const struct profile *profile,
				    const struct profile_tree *tree);

/* These have only totals: the weight of the stacks in which the one calls the other. */
MUST_CHECK int function_table_callers(const struct function_table *table, uint32_t id,
				      struct function_list *callers);
MUST_CHECK int function_table_callees(const struct function_table *table, uint32_t id,
				      struct function_list *callees);

/* The functions that have no name, summed by module. Each sum's label is that of one of them. */
MUST_CHECK int function_table_unnamed(const struct function_table *table,
				      struct function_list *modules);

void function_table_deinit(struct function_table *table);
void function_list_deinit(struct function_list *list);
