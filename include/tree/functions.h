/*
 * The function table: a call tree summed by function. `top`, `callers`, the summary and comparisons
 * all take their numbers from it. A function is a name, and where several share one, an identity
 * (profile/identity.h). With --lines, each of its lines counts as a function.
 *
 * A function's total is the weight of the stacks that it appears in. Each stack counts once,
 * however often the function recurs in it. Self weight goes to a stack's innermost frame. Waits are
 * the exception: they all end in the same few functions of the scheduler, so a wait's weight goes
 * to its innermost frame outside the kernel, if it has one.
 *
 * A waker's stack lies below the wait that it ended, innermost frame first. Its functions get no
 * self weight, and their calls are read the other way round. What stands around them is no
 * function: the separator, the other markers, and the name of the waker's thread.
 *
 * A table borrows its tree and its profile. Each function here fills something zeroed, which must
 * be released even after a failure, and gives 0 or -ENOMEM.
 */
#pragma once

#include "tree/tree.h"

/* Which nodes of the tree count as functions. */
enum function_scope {
	FUNCTIONS_ALL, /* even the state of a wait, and the markers among frames */
	/* Not threads, the markers of missing callers, the state of a wait, or its waker. */
	FUNCTIONS_OWN_FRAMES,
};

struct function_sum {
	uint32_t id; /* from 1, in the order of the tree; 0 collects what is out of scope */
	uint32_t counted_until; /* the end of the last subtree that was added to `total` */
	const struct profile_label *label; /* one of those that stand for the function */
	const char *module;		   /* its short name, or "" */
	uint64_t self;
	uint64_t total;
	uint64_t woke; /* the weight of the waits whose waker had the function on its stack */
	bool inlined;  /* in every place that the tree has it */
};

/* AUTO_VECTOR releases it. */
struct function_list {
	VECTOR(struct function_sum) sums; /* heaviest first: by self, then by total */
};

/* How one node counts in the table. With these, other quantities can be summed in the same way. */
struct function_node {
	uint32_t function;
	uint32_t self_owner; /* the function that gets the node's self weight */
	bool is_outermost;   /* its total is added to the function's, as no ancestor's was */
	bool in_wait;	     /* it is the state of a wait, or below one */
	bool in_waker;	     /* it is the separator, or below it */
};

struct function_table {
	const struct profile *profile;
	const struct profile_tree *tree;
	struct function_list all;
	VECTOR(struct function_sum) by_id;
	VECTOR(struct function_node) nodes; /* at the same indexes as the tree's */
	struct hash_index ids;		    /* by label */
	bool has_wakers;
};

MUST_CHECK int function_table_build(struct function_table *table, const struct profile *profile,
				    const struct profile_tree *tree, enum function_scope scope);

/* The self weight of the function that a label of the profile stands for; 0 if it has none. */
uint64_t function_table_self(const struct function_table *table, const struct profile_label *label);

/*
 * Lists the direct callers of function `id`, or else its callees. The list has only totals: the
 * weight of the stacks in which the one calls the other.
 */
MUST_CHECK int function_table_calls(const struct function_table *table, uint32_t id,
				    bool want_callers, struct function_list *list);

/* The functions that have no name, summed by module. Each sum's label is that of one of them. */
MUST_CHECK int function_table_unnamed(const struct function_table *table,
				      struct function_list *modules);

void function_table_deinit(struct function_table *table);
