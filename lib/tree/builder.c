#include "tree/builder.h"

int tree_builder_init(struct tree_builder *builder, struct profile_tree *tree, uint32_t root_label,
		      uint64_t nodes_max)
{
	builder->tree = tree;
	builder->nodes_max = nodes_max;
	return vector_append(&builder->nodes, (struct trie_node){.label = root_label});
}

static const struct profile_label *label_of(const struct tree_builder *builder, uint32_t node)
{
	return &builder->tree->labels.items[builder->nodes.items[node].label];
}

static uint64_t hash_child(uint32_t parent, const struct profile_label *label)
{
	return hash_pair(parent, (uintptr_t)label->name + ((uintptr_t)label->identity << 16));
}

/* Gives 0 if the node has no child for that function. */
static uint32_t child_like(const struct tree_builder *builder, uint32_t parent,
			   const struct profile_label *label)
{
	const struct trie_node *nodes = builder->nodes.items;
	if (label_is_alike(label_of(builder, nodes[parent].first_child), label))
		return nodes[parent].first_child;
	hash_index_for_each(probe, &builder->later_children, hash_child(parent, label))
		if (nodes[probe.id].parent == parent &&
		    label_is_alike(label_of(builder, probe.id), label))
			return probe.id;
	return 0;
}

int tree_builder_find_child(struct tree_builder *builder, uint32_t *node, uint32_t label,
			    float priority)
{
	struct trie_node *nodes = builder->nodes.items;
	const struct profile_label *wanted = &builder->tree->labels.items[label];
	uint32_t parent = *node;
	*node = child_like(builder, parent, wanted);
	if (*node) {
		if (priority > nodes[*node].priority) {
			nodes[*node].label = label;
			nodes[*node].priority = priority;
		}
		return 0;
	}
	struct trie_node *first = &nodes[nodes[parent].first_child];
	struct trie_node child = {label, parent, 0, first->next_sibling, .priority = priority};
	*node = first->next_sibling = (uint32_t)builder->nodes.count;
	TRY(vector_append(&builder->nodes, child));
	return hash_index_add(&builder->later_children, hash_child(parent, wanted), *node);
}

int tree_builder_add_stack(struct tree_builder *builder, uint32_t node, uint64_t amount)
{
	TRY(vector_append(&builder->tree->entry_nodes, node));
	return vector_append(&builder->amounts, amount);
}

/* A node of the trie that is waiting for its place in the tree. */
struct pending {
	const char *name;
	uint32_t node;
};

static int compare_backwards(const void *first, const void *second)
{
	const struct pending *a = first, *b = second;
	return strcmp(b->name, a->name) ?: COMPARE(b->node, a->node);
}

/* All that is needed of a node of the trie, once it has its place. */
struct placed {
	uint32_t label;
	uint32_t parent; /* its index in the tree */
};

/* Fills `placed` with the nodes of the trie, depth first and by name, and sets their `index`. */
static int place_nodes(struct tree_builder *builder, struct placed *placed)
{
	struct trie_node *trie = builder->nodes.items;
	AUTO_VECTOR VECTOR(struct pending) pending = {0}; /* the next to be placed is last */
	placed[0] = (struct placed){trie[0].label, 0};
	trie[0].index = 0;
	for (uint32_t index = 1, node = 0;; index++) {
		node = trie[node].first_child;
		/* An only child comes next. Otherwise the children have to be sorted. */
		if (!node || trie[node].next_sibling) {
			size_t first = pending.count;
			for (; node; node = trie[node].next_sibling)
				TRY(vector_append(
					&pending,
					(struct pending){label_of(builder, node)->name, node}));
			vector_sort_tail(&pending, first, compare_backwards);
			if (!pending.count)
				return 0;
			node = pending.items[--pending.count].node;
		}
		placed[index] = (struct placed){trie[node].label, trie[trie[node].parent].index};
		trie[node].index = index;
	}
}

/*
 * Makes the tree's nodes, without weights or subtree ends. The trie is released before they are
 * allocated, because holding both would be the peak of a reader's memory.
 */
static int replace_trie(struct tree_builder *builder)
{
	struct profile_tree *tree = builder->tree;
	size_t count = builder->nodes.count;
	hash_index_deinit(&builder->later_children);
	AUTO_FREE struct placed *placed = reallocarray(NULL, count, sizeof(*placed));
	TRY(placed ? place_nodes(builder, placed) : -ENOMEM);
	vector_for_each(node, &tree->entry_nodes)
		*node = builder->nodes.items[*node].index;
	vector_deinit(&builder->nodes);

	TRY(vector_reserve(&tree->nodes, count));
	tree->nodes.count = count;
	struct tree_node *nodes = tree->nodes.items;
	nodes[0] = (struct tree_node){.label = placed[0].label};
	for (size_t i = 1; i < count; i++)
		nodes[i] = (struct tree_node){.label = placed[i].label,
					      .parent = placed[i].parent,
					      .depth = nodes[placed[i].parent].depth + 1};
	return 0;
}

/*
 * Divides the amount that each node holds in `total`. Rounding the running sum, rather than each
 * amount, keeps every range of nodes within one unit of the truth, and each subtree is such a
 * range.
 */
static void round_amounts(struct profile_tree *tree, uint64_t divisor)
{
	uint64_t carry = divisor / 2;
	vector_for_each(node, &tree->nodes) {
		if (!node->total)
			continue;
		uint64_t due = carry + node->total;
		node->total = due / divisor;
		carry = due % divisor;
	}
}

/* Adds each subtree to its parent, and finds where it ends. Gives how many weigh nothing. */
static size_t sum_subtrees(struct profile_tree *tree)
{
	struct tree_node *nodes = tree->nodes.items;
	size_t empty = 0;
	nodes[0].end = (uint32_t)tree->nodes.count;
	for (uint32_t i = nodes[0].end - 1; i; i--) {
		struct tree_node *parent = &nodes[nodes[i].parent];
		if (!nodes[i].end)
			nodes[i].end = i + 1;
		if (!parent->end)
			parent->end = nodes[i].end;
		parent->total += nodes[i].total;
		empty += !nodes[i].total;
	}
	return empty;
}

/* Removes the nodes that weigh nothing, and moves their entries to the nearest ancestor. */
static int drop_empty_nodes(struct profile_tree *tree)
{
	struct tree_node *nodes = tree->nodes.items;
	/* For each old index: its node's new one, and how many nodes before it are kept. */
	AUTO_FREE struct {
		uint32_t index;
		uint32_t kept_before;
	} *moves = calloc(tree->nodes.count + 1, sizeof(*moves));
	if (!moves)
		return -ENOMEM;
	uint32_t kept = 1;
	for (uint32_t i = 1; i < tree->nodes.count; i++) {
		struct tree_node node = nodes[i];
		node.parent = moves[node.parent].index;
		moves[i].index = node.total ? kept : node.parent;
		if (node.total)
			nodes[kept++] = node;
		moves[i + 1].kept_before = kept;
	}
	tree->nodes.count = kept;
	vector_for_each(node, &tree->nodes)
		node->end = moves[node->end].kept_before;
	vector_for_each(node, &tree->entry_nodes)
		*node = moves[*node].index;
	return 0;
}

int tree_builder_finish(struct tree_builder *builder, uint64_t divisor)
{
	struct profile_tree *tree = builder->tree;
	TRY(replace_trie(builder));
	for (size_t i = 0; i < tree->entry_nodes.count; i++)
		tree->nodes.items[tree->entry_nodes.items[i]].total += builder->amounts.items[i];
	if (divisor > 1)
		round_amounts(tree, divisor);
	return sum_subtrees(tree) ? drop_empty_nodes(tree) : 0;
}

void tree_builder_deinit(struct tree_builder *builder)
{
	vector_deinit(&builder->nodes);
	hash_index_deinit(&builder->later_children);
	vector_deinit(&builder->amounts);
}
