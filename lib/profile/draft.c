#include "lib/profile/draft.h"

#include "lib/profile/sums.h"

enum {
	/* Most nodes have one child, and a short list is quicker to search than a large index. */
	LISTED_MOST = 8
};

int draft_init(struct draft *draft, uint32_t root_label)
{
	return vector_append(&draft->nodes, (struct draft_node){.name = "", .label = root_label});
}

static uint32_t find_child(const struct draft *draft, uint32_t parent, const char *name)
{
	const struct draft_node *nodes = draft->nodes.items;
	if (nodes[parent].children > LISTED_MOST) {
		hash_index_for_each(probe, &draft->index, hash_pair(parent, (uintptr_t)name))
			if (nodes[probe.id].parent == parent && nodes[probe.id].name == name)
				return probe.id;
		return 0;
	}
	uint32_t child = nodes[parent].first_child;
	while (child && nodes[child].name != name)
		child = nodes[child].next_sibling;
	return child;
}

int draft_descend(struct draft *draft, uint32_t *node, const char *name, uint32_t label)
{
	uint32_t parent = *node;
	*node = find_child(draft, parent, name);
	if (*node)
		return 0;
	*node = (uint32_t)draft->nodes.count;
	TRY(vector_append(&draft->nodes,
			  (struct draft_node){
				  .name = name,
				  .label = label,
				  .parent = parent,
				  .next_sibling = draft->nodes.items[parent].first_child,
			  }));
	struct draft_node *nodes = draft->nodes.items;
	nodes[parent].first_child = *node;
	uint32_t children = ++nodes[parent].children;
	uint32_t unindexed = children <= LISTED_MOST	   ? 0
			     : children == LISTED_MOST + 1 ? children
							   : 1;
	for (uint32_t child = *node; unindexed--; child = nodes[child].next_sibling)
		TRY(hash_index_add(&draft->index, hash_pair(parent, (uintptr_t)nodes[child].name),
				   child));
	return 0;
}

/* A node of the draft that waits for its place. */
struct pending {
	const char *name;
	uint32_t node;
	uint32_t parent; /* its place */
};

static int compare_backwards(const void *a, const void *b)
{
	return strcmp(((const struct pending *)b)->name, ((const struct pending *)a)->name);
}

/*
 * Rounding the running total, rather than each weight, keeps every run of nodes within one unit of
 * the truth, and each subtree is such a run.
 */
static int place_nodes(const struct draft *draft, struct profile_tree *tree, uint32_t *places)
{
	bool has_fractions =
		tree->query.keep_fractions && tree->weights.unit == PROFILE_UNIT_SAMPLES;
	tree->scale = has_fractions ? tree->weights.divisor : 1;
	uint64_t divisor = tree->weights.divisor / tree->scale;
	uint64_t carry = divisor / 2;
	AUTO_VECTOR VECTOR(struct pending) pending = {0};
	TRY(vector_reserve(&tree->nodes, draft->nodes.count));
	TRY(vector_append(&pending, (struct pending){.name = ""}));
	while (pending.count) {
		struct pending next = pending.items[--pending.count];
		const struct draft_node *node = &draft->nodes.items[next.node];
		uint32_t place = (uint32_t)tree->nodes.count;
		places[next.node] = place;
		carry += node->amount;
		TRY(vector_append(&tree->nodes, (struct tree_node){.label = node->label,
								   .parent = next.parent,
								   .self = carry / divisor,
								   .self_count = node->count}));
		carry %= divisor;
		size_t first = pending.count;
		for (uint32_t child = node->first_child; child;
		     child = draft->nodes.items[child].next_sibling)
			TRY(vector_append(&pending, (struct pending){draft->nodes.items[child].name,
								     child, place}));
		if (pending.count - first > 1)
			qsort(pending.items + first, pending.count - first, sizeof(*pending.items),
			      compare_backwards);
	}
	return 0;
}

static void add_up(struct profile_tree *tree)
{
	for (size_t i = tree->nodes.count; i--;) {
		struct tree_node *node = &tree->nodes.items[i];
		struct tree_node *parent = &tree->nodes.items[node->parent];
		node->total += node->self;
		node->total_count = add_saturating(node->total_count, node->self_count);
		if (i) {
			parent->total += node->total;
			parent->total_count =
				add_saturating(parent->total_count, node->total_count);
		}
	}
}

/* Drops the nodes that rounded to nothing, and links the others. */
static void prune_and_link(struct profile_tree *tree, uint32_t *places)
{
	struct tree_node *nodes = tree->nodes.items;
	uint32_t kept = 1;
	for (size_t i = 1; i < tree->nodes.count; i++) {
		struct tree_node node = nodes[i];
		places[i] = node.parent = places[node.parent];
		if (!node.total)
			continue;
		node.depth = nodes[node.parent].depth + 1;
		tree->depth = GREATER(tree->depth, node.depth);
		places[i] = kept;
		nodes[kept++] = node;
	}
	tree->nodes.count = kept;
	while (--kept) {
		nodes[kept].next_sibling = nodes[nodes[kept].parent].first_child;
		nodes[nodes[kept].parent].first_child = kept;
	}
}

int draft_lay_out(const struct draft *draft, struct profile_tree *tree)
{
	AUTO_FREE uint32_t *places = calloc(draft->nodes.count, sizeof(*places));
	if (!places)
		return -ENOMEM;
	TRY(place_nodes(draft, tree, places));
	vector_for_each(node, &tree->entry_nodes)
		*node = places[*node];
	add_up(tree);
	prune_and_link(tree, places);
	vector_for_each(node, &tree->entry_nodes)
		*node = places[*node];
	return 0;
}

void draft_deinit(struct draft *draft)
{
	vector_deinit(&draft->nodes);
	hash_index_deinit(&draft->index);
}
