/*
 * Splits the weights of some functions of a function table by source line, and by address.
 *
 * The rules are the table's (tree/functions.h). A line's self weight is the function's self weight
 * at that line. Its total also has what the line calls, and what was inlined there. So the lines'
 * self weights add up to the function's. So do their totals, unless it is recursive or wakes its
 * own waits: an entry counts once for each different line of the function that its stacks have.
 *
 * The sums form a tree. The functions are its roots, their lines are below them, and below each
 * line are the lines of the functions that were inlined there. Weights are in whole units.
 */
#pragma once

#include "tree/functions.h"

/* Amounts as the entries have them, before any rounding. */
struct exact_weight {
	uint64_t self;
	uint64_t total;
	size_t counted; /* the number of the last entry that was added */
};

struct line_sum {
	const struct profile_label *function;
	const char *file; /* interned, and not yet safe to print; "" if unknown */
	uint32_t line;	  /* 0 if unknown */
	uint32_t frame;	  /* one of the profile's frames that is at this line; 0 for a root */
	uint32_t level;	  /* of the function, in that frame */
	uint32_t parent;
	uint32_t first_child; /* in `children` */
	uint32_t child_count;
	uint64_t self;
	uint64_t total;
	struct exact_weight exact;
};

/* The weight of one frame. Here `self` includes the code that was inlined into the function. */
struct address_sum {
	uint32_t frame;
	uint32_t level;
	uint64_t self;
	uint64_t total;
	struct exact_weight exact;
	uint64_t exact_inlined; /* the self weight of inlined code, which `exact.self` lacks */
};

/* It borrows the table. Zeroed is empty. */
struct line_sums {
	const struct function_table *table;
	VECTOR(struct line_sum) all;	      /* the roots come first, in the order of the list */
	id_list children;		      /* those of one parent are together, heaviest first */
	VECTOR(struct address_sum) addresses; /* of the first function */
	bool has_recursion;		      /* some stack has the first function twice */
};

/* Gives 0 or -ENOMEM. The sums must be released even after a failure. */
MUST_CHECK int line_sums_build(struct line_sums *sums, const struct function_table *table,
			       const struct function_list *functions);
void line_sums_deinit(struct line_sums *sums);

static inline const struct line_sum *line_sums_child(const struct line_sums *sums,
						     const struct line_sum *parent, size_t index)
{
	return &sums->all.items[sums->children.items[parent->first_child + index]];
}

/* Whether any of a function's weight is at a known line. */
bool line_sums_has_lines(const struct line_sums *sums, const struct line_sum *function);

/* Finds a line of the function without summing anything. `found->line` is 0 if it has none. */
MUST_CHECK int line_sums_probe(const struct profile *profile, const struct profile_label *function,
			       struct line_sum *found);

/*
 * Sets `has_lines` for each module that seems to have any, judging by a few of its frames. Gives
 * whether one does, or -ENOMEM. With `only_python` it reads no debug info.
 */
MUST_CHECK int line_sums_probe_modules(const struct profile *profile, bool only_python,
				       bool *has_lines);
