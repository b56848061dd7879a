/*
 * An entry goes down the trie until it makes a new node, and the rest of its path is that node's
 * tail. When a later entry comes to the node, the tail moves down ahead of it, one label at a time,
 * until the two part.
 */
#include "tree/pruned.h"

#include "lib/tree/build.h"

struct pruner {
	struct speller *speller;
	struct tree_builder *builder;
	id_list tails;	     /* as those of the tree, but by node of the trie */
	id_list tail_depths; /* by entry: the depth of the node whose tail it is, or 0 */
	id_list path;	     /* of the entry that is being added */
};

static void pruner_deinit(struct pruner *pruner)
{
	vector_deinit(&pruner->tails);
	vector_deinit(&pruner->tail_depths);
	vector_deinit(&pruner->path);
}

static int descend(struct pruner *pruner, uint32_t *node, uint32_t label)
{
	TRY(tree_builder_descend(pruner->builder, node, label, 0));
	return *node < pruner->tails.count ? 0 : vector_append(&pruner->tails, 0);
}

/* Puts the entry at a node of that depth, with the rest of its `path` as the node's tail. */
static void place(struct pruner *pruner, uint32_t entry, const id_list *path, uint32_t node,
		  uint32_t depth)
{
	bool goes_on = depth < path->count;
	pruner->builder->tree->entry_nodes.items[entry] = node;
	pruner->tail_depths.items[entry] = goes_on ? depth : 0;
	if (goes_on)
		pruner->tails.items[node] = entry + 1;
}

static bool paths_are_alike(const struct profile_tree *tree, const id_list *a, const id_list *b)
{
	for (size_t i = 0; a->count == b->count && i < a->count; i++)
		if (!label_is_alike(&tree->labels.items[a->items[i]],
				    &tree->labels.items[b->items[i]]))
			return false;
	return a->count == b->count;
}

/* Spells the entry into `path`, and leaves the speller free for the entry that it may meet. */
static int take_path(struct pruner *pruner, uint32_t entry)
{
	TRY(speller_spell(pruner->speller, entry));
	id_list spare = pruner->path;
	pruner->path = pruner->speller->labels;
	pruner->speller->labels = spare;
	return 0;
}

static int add_entry(struct pruner *pruner, uint32_t entry)
{
	struct tree_builder *builder = pruner->builder;
	const id_list *path = &pruner->path, *met_path = &pruner->speller->labels;
	TRY(take_path(pruner, entry));
	TRY(tree_builder_add_stack(builder, 0, builder->tree->weights.entries.items[entry].amount));
	uint32_t node = 0, depth = 0;
	for (uint32_t met = 0;;) {
		uint32_t tail = pruner->tails.items[node];
		if (tail && tail != met) {
			met = tail;
			TRY(speller_spell(pruner->speller, met - 1));
			if (paths_are_alike(builder->tree, path, met_path)) {
				builder->amounts.items[met - 1] += builder->amounts.items[entry];
				builder->amounts.items[entry] = 0;
				return 0;
			}
		}
		if (tail) {
			uint32_t below = node;
			pruner->tails.items[node] = 0;
			TRY(descend(pruner, &below, met_path->items[depth]));
			place(pruner, met - 1, met_path, below, depth + 1);
		}
		if (depth == path->count)
			break;
		size_t known = builder->nodes.count;
		TRY(descend(pruner, &node, path->items[depth++]));
		if (node == known)
			break;
	}
	place(pruner, entry, path, node, depth);
	return 0;
}

static int add_entries(void *context, struct speller *speller, struct tree_builder *builder)
{
	struct pruner *pruner = context;
	size_t count = builder->tree->weights.entries.count;
	pruner->speller = speller;
	pruner->builder = builder;
	TRY(vector_resize(&pruner->tails, 1));
	TRY(vector_resize(&pruner->tail_depths, count));
	for (uint32_t entry = 0; entry < count; entry++)
		TRY(add_entry(pruner, entry));
	return 0;
}

int pruned_tree_build(struct pruned_tree *pruned, const struct profile *profile,
		      const struct profile_query *query, struct error *error)
{
	struct profile_tree *tree = &pruned->tree;
	CLEANUP(pruner_deinit) struct pruner pruner = {0};
	pruned->speller = calloc(1, sizeof(*pruned->speller));
	if (!pruned->speller)
		return error_no_memory(error);
	TRY(tree_build_with(tree, profile, query, pruned->speller, add_entries, &pruner, error));
	TRY(vector_resize(&pruned->tails, tree->nodes.count));
	for (uint32_t entry = 0; entry < pruner.tail_depths.count; entry++) {
		/* An entry that rounded to nothing has moved up to an ancestor. */
		uint32_t node = tree->entry_nodes.items[entry];
		if (node && tree->nodes.items[node].depth == pruner.tail_depths.items[entry])
			pruned->tails.items[node] = entry + 1;
	}
	return 0;
}

int pruned_tree_tail(const struct pruned_tree *pruned, uint32_t node, const uint32_t **labels,
		     size_t *count)
{
	uint32_t depth = pruned->tree.nodes.items[node].depth;
	TRY(speller_spell(pruned->speller, pruned->tails.items[node] - 1));
	*labels = pruned->speller->labels.items + depth;
	*count = pruned->speller->labels.count - depth;
	return 0;
}

void pruned_tree_deinit(struct pruned_tree *pruned)
{
	if (pruned->speller)
		speller_deinit(pruned->speller);
	free(pruned->speller);
	vector_deinit(&pruned->tails);
	profile_tree_deinit(&pruned->tree);
}
