/* Turns a draft into the nodes of its tree. */
#include "lib/profile/sums.h"
#include "lib/tree/draft.h"

/* A node of the draft that waits for its place. */
struct pending {
	const char *name;
	uint32_t node;
	uint32_t parent; /* its place */
};

struct layout {
	struct draft *draft;
	struct profile_tree *tree;
	VECTOR(struct pending) pending; /* the next is last */
	uint64_t divisor;
	uint64_t carry;
};

static void layout_deinit(struct layout *layout)
{
	vector_deinit(&layout->pending);
}

static int compare_backwards(const void *a, const void *b)
{
	return strcmp(((const struct pending *)b)->name, ((const struct pending *)a)->name);
}

static int queue(struct layout *layout, uint32_t node, uint32_t parent)
{
	return vector_append(&layout->pending,
			     (struct pending){draft_name(layout->draft, node), node, parent});
}

static int queue_children(struct layout *layout, uint32_t node, uint32_t place)
{
	const struct draft *draft = layout->draft;
	size_t first = layout->pending.count;
	if (draft_child_follows(draft, node))
		TRY(queue(layout, node + 1, place));
	for (uint32_t branch =
		     draft->junctions.items[draft->nodes.items[node].junction].first_branch;
	     branch; branch = draft->branches.items[branch].next)
		TRY(queue(layout, draft->branches.items[branch].node, place));
	vector_sort_tail(&layout->pending, first, compare_backwards);
	return 0;
}

static bool only_passes_on(const struct draft *draft, uint32_t node)
{
	return !draft->nodes.items[node].junction && draft_child_follows(draft, node);
}

/* Takes what only passes on below `*node` into the run of the node at `place`, and moves past it.
 */
static int join_run(struct layout *layout, uint32_t *node, uint32_t place)
{
	struct draft *draft = layout->draft;
	struct profile_tree *tree = layout->tree;
	if (!only_passes_on(draft, *node) || !only_passes_on(draft, *node + 1))
		return 0;
	tree->nodes.items[place].run = (uint32_t)tree->runs.count;
	struct draft_node *nodes = draft->nodes.items;
	uint32_t first = *node + 1, end = first + 1;
	while (only_passes_on(draft, end))
		end++;
	TRY(vector_reserve(&tree->runs, tree->runs.count + (end - first) + 1));
	uint32_t *run = tree->runs.items + tree->runs.count;
	for (uint32_t joined = first; joined < end; joined++) {
		nodes[joined].place = PROFILE_NONE;
		*run++ = nodes[joined].label;
	}
	*run++ = PROFILE_NONE;
	tree->runs.count = (size_t)(run - tree->runs.items);
	*node = end - 1;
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
		layout->draft->nodes.items[node->next_sibling].place = PROFILE_NONE;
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
	tree->depth = MAX(tree->depth, node->depth);
	return node->parent;
}

/* Gives the node the next place. */
static int open_node(struct layout *layout, struct pending next)
{
	struct profile_tree *tree = layout->tree;
	struct draft_node *node = &layout->draft->nodes.items[next.node];
	const struct draft_junction *junction = &layout->draft->junctions.items[node->junction];
	uint64_t self = round_amount(layout, junction->amount);
	uint32_t place = node->place = (uint32_t)tree->nodes.count;
	TRY(vector_append(&tree->nodes,
			  (struct tree_node){
				  .label = node->label,
				  .parent = next.parent,
				  .next_sibling = next.node,
				  .depth = place ? tree->nodes.items[next.parent].depth + 1 : 0,
				  .self = self,
				  .total = self,
				  .self_count = junction->count,
				  .total_count = junction->count,
			  }));
	if (tree->query.join_runs && place)
		TRY(join_run(layout, &next.node, place));
	return queue_children(layout, next.node, place);
}

/* Goes depth first, and so writes each node of the tree while it is in the cache. */
static int place_nodes(struct layout *layout)
{
	uint32_t open = 0;
	TRY(queue(layout, 0, 0));
	while (layout->pending.count) {
		struct pending next = layout->pending.items[--layout->pending.count];
		while (open != next.parent)
			open = finish_node(layout, open);
		open = (uint32_t)layout->tree->nodes.count;
		TRY(open_node(layout, next));
	}
	while (open)
		open = finish_node(layout, open);
	layout->tree->nodes.items[0].next_sibling = 0;
	return 0;
}

/* A node with no place takes that of its nearest caller, and so do those between them. */
static uint32_t settle_place(struct draft_node *nodes, uint32_t node)
{
	uint32_t placed = node;
	while (nodes[placed].place == PROFILE_NONE)
		placed = nodes[placed].parent;
	for (; node != placed; node = nodes[node].parent)
		nodes[node].place = nodes[placed].place;
	return nodes[placed].place;
}

int draft_lay_out(struct draft *draft)
{
	struct profile_tree *tree = draft->tree;
	CLEANUP(layout_deinit) struct layout layout = {.draft = draft, .tree = tree};
	bool has_fractions =
		tree->query.keep_fractions && tree->weights.unit == PROFILE_UNIT_SAMPLES;
	tree->scale = has_fractions ? tree->weights.divisor : 1;
	layout.divisor = tree->weights.divisor / tree->scale;
	layout.carry = layout.divisor / 2;
	TRY(vector_reserve(&tree->runs, tree->query.join_runs ? draft->nodes.count : 1));
	TRY(vector_append(&tree->runs, PROFILE_NONE));
	TRY(place_nodes(&layout));
	vector_for_each(node, &tree->entry_nodes)
		*node = settle_place(draft->nodes.items, *node);
	return 0;
}
