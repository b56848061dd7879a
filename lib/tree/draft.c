#include "lib/tree/draft.h"

#include "lib/profile/sums.h"

int draft_init(struct draft *draft, struct profile_tree *tree, uint32_t root_label)
{
	draft->tree = tree;
	TRY(vector_resize(&draft->junctions, 1));
	TRY(vector_resize(&draft->branches, 1));
	return vector_append(&draft->nodes, (struct draft_node){.label = root_label});
}

/* Gives NULL when memory runs out. */
static struct draft_junction *junction_of(struct draft *draft, uint32_t node)
{
	uint32_t *junction = &draft->nodes.items[node].junction;
	if (!*junction) {
		if (vector_append(&draft->junctions, (struct draft_junction){0}) < 0)
			return NULL;
		*junction = (uint32_t)draft->junctions.count - 1;
	}
	return &draft->junctions.items[*junction];
}

static int add_branch(struct draft *draft, uint32_t parent, uint32_t label, uint64_t hash)
{
	uint32_t child = (uint32_t)draft->nodes.count;
	struct draft_junction *junction = junction_of(draft, parent);
	if (!junction)
		return -ENOMEM;
	TRY(vector_append(&draft->nodes, (struct draft_node){.label = label, .parent = parent}));
	TRY(vector_append(&draft->branches, (struct draft_branch){child, junction->first_branch}));
	junction->first_branch = (uint32_t)draft->branches.count - 1;
	return hash_index_add(&draft->index, hash, child);
}

int draft_find_or_add_child(struct draft *draft, uint32_t *node, uint32_t label)
{
	const struct draft_node *nodes = draft->nodes.items;
	const char *name = draft->tree->labels.items[label].name;
	uint32_t parent = *node;
	*node = parent + 1;
	if (draft_child_follows(draft, parent) && draft_name(draft, *node) == name)
		return 0;
	uint64_t hash = hash_pair(parent, (uintptr_t)name);
	hash_index_for_each(probe, &draft->index, hash) {
		*node = probe.id;
		if (nodes[*node].parent == parent && draft_name(draft, *node) == name)
			return 0;
	}
	*node = (uint32_t)draft->nodes.count;
	return add_branch(draft, parent, label, hash);
}

int draft_add_weight(struct draft *draft, uint32_t node, uint64_t amount, uint64_t count)
{
	struct draft_junction *junction = junction_of(draft, node);
	if (!junction)
		return -ENOMEM;
	junction->amount += amount;
	junction->count = add_saturating(junction->count, count);
	return 0;
}

void draft_deinit(struct draft *draft)
{
	vector_deinit(&draft->nodes);
	vector_deinit(&draft->junctions);
	vector_deinit(&draft->branches);
	hash_index_deinit(&draft->index);
}
