/*
 * Sums a call tree by the program's own functions. In optimised code most stacks end in an inlined
 * helper, the C library or the kernel, and those names do not say which code to look at.
 *
 * A stack's owner is its innermost function that is the program's own (code_roles.h) or, if that
 * one was inlined, the function that holds it. A stack with none is owned by its last frame
 * outside the kernel, or else by its very last. Among Python functions, the user's own come before
 * those of installed packages, and those before the standard library's.
 */
#pragma once

#include "tree/functions.h"

/* Functions are given by their ids in the function table. */
struct owner_sum {
	uint32_t function;
	uint32_t helper; /* what the owner had inlined or called; 0 for all that it owns */
	bool inlined;	 /* of the helper if there is one, and otherwise of the function */
	uint64_t weight;
};

/* AUTO_VECTOR releases it. */
struct owner_list {
	VECTOR(struct owner_sum) sums; /* heaviest first */
};

/* Fills a zeroed list with a sum for each owner, and one for each of its helpers. */
MUST_CHECK int owner_list_build(struct owner_list *list, const struct function_table *table);
