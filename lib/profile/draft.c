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

struct layout {
	const struct draft *draft;
	struct profile_tree *tree;
	VECTOR(struct pending) pending; /* the next is last */
	VECTOR(uint32_t) places;	/* by node of the draft; 0 if it rounded to nothing */
	uint64_t divisor;
	uint64_t carry;
};

static void layout_deinit(struct layout *layout)
{
	vector_deinit(&layout->pending);
	vector_deinit(&layout->places);
}

static int compare_backwards(const void *a, const void *b)
{
	return strcmp(((const struct pending *)b)->name, ((const struct pending *)a)->name);
}

static int queue_children(struct layout *layout, const struct draft_node *parent, uint32_t place)
{
	const struct draft_node *nodes = layout->draft->nodes.items;
	size_t first = layout->pending.count;
	for (uint32_t child = parent->first_child; child; child = nodes[child].next_sibling)
		TRY(vector_append(&layout->pending,
				  (struct pending){nodes[child].name, child, place}));
	if (parent->children > 1)
		qsort(layout->pending.items + first, parent->children, sizeof(struct pending),
		      compare_backwards);
	return 0;
}

/*
 * Rounding the running total, rather than each weight, keeps every run of nodes within one unit of
 * the truth, and each subtree is such a run.
 */
static uint64_t round_amount(struct layout *layout, uint64_t amount)
{
	if (!amount)
		return 0;
	uint64_t due = layout->carry + amount;
	layout->carry = due % layout->divisor;
	return due / layout->divisor;
}

/*
 * Adds the finished subtree at `place` to its parent, which it gives. One that rounded to nothing
 * is the last node by now, and is dropped. Until a node is finished, its `next_sibling` is its
 * latest child, or its node in the draft while it has none.
 */
static uint32_t finish_node(struct layout *layout, uint32_t place)
{
	struct profile_tree *tree = layout->tree;
	struct tree_node *node = &tree->nodes.items[place];
	struct tree_node *parent = &tree->nodes.items[node->parent];
	parent->total_count = add_saturating(parent->total_count, node->total_count);
	if (!node->total) {
		layout->places.items[node->next_sibling] = 0;
		tree->nodes.count--;
		return node->parent;
	}
	parent->total += node->total;
	if (parent->first_child)
		tree->nodes.items[parent->next_sibling].next_sibling = place;
	else
		parent->first_child = place;
	parent->next_sibling = place;
	node->next_sibling = 0;
	tree->depth = GREATER(tree->depth, node->depth);
	return node->parent;
}

/* Goes depth first, and so writes each node of the tree while it is in the cache. */
static int place_nodes(struct layout *layout)
{
	struct profile_tree *tree = layout->tree;
	struct tree_node *nodes = tree->nodes.items;
	uint32_t open = 0;
	TRY(vector_append(&layout->pending, (struct pending){.name = ""}));
	while (layout->pending.count) {
		struct pending next = layout->pending.items[--layout->pending.count];
		while (open != next.parent)
			open = finish_node(layout, open);
		const struct draft_node *node = &layout->draft->nodes.items[next.node];
		uint64_t self = round_amount(layout, node->amount);
		open = layout->places.items[next.node] = (uint32_t)tree->nodes.count++;
		nodes[open] = (struct tree_node){
			.label = node->label,
			.parent = next.parent,
			.next_sibling = next.node,
			.depth = open ? nodes[next.parent].depth + 1 : 0,
			.self = self,
			.total = self,
			.self_count = node->count,
			.total_count = node->count,
		};
		TRY(queue_children(layout, node, open));
	}
	while (open)
		open = finish_node(layout, open);
	nodes[0].next_sibling = 0;
	return 0;
}

int draft_lay_out(const struct draft *draft, struct profile_tree *tree)
{
	CLEANUP(layout_deinit) struct layout layout = {.draft = draft, .tree = tree};
	bool has_fractions =
		tree->query.keep_fractions && tree->weights.unit == PROFILE_UNIT_SAMPLES;
	tree->scale = has_fractions ? tree->weights.divisor : 1;
	layout.divisor = tree->weights.divisor / tree->scale;
	layout.carry = layout.divisor / 2;
	TRY(vector_reserve(&tree->nodes, draft->nodes.count));
	TRY(vector_resize(&layout.places, draft->nodes.count));
	TRY(place_nodes(&layout));
	uint32_t *places = layout.places.items;
	for (size_t node = 1; node < draft->nodes.count; node++)
		if (!places[node])
			places[node] = places[draft->nodes.items[node].parent];
	vector_for_each(node, &tree->entry_nodes)
		*node = places[*node];
	return 0;
}

void draft_deinit(struct draft *draft)
{
	vector_deinit(&draft->nodes);
	hash_index_deinit(&draft->index);
}
