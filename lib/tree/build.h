/* What the whole tree of a profile and the pruned one have in common. */
#pragma once

#include "lib/tree/speller.h"
#include "tree/builder.h"

/* Adds a stack to the builder for each of the tree's weights, in order. */
typedef int tree_entry_adder(void *context, struct speller *speller, struct tree_builder *builder);

/* profile_tree_build(), with a zeroed speller that the caller releases. */
int tree_build_with(struct profile_tree *tree, const struct profile *profile,
		    const struct profile_query *query, struct speller *speller,
		    tree_entry_adder *add_entries, void *context, struct error *error);
