#include "tree/functions.h"

#include "base/id_map.h"
#include "profile/identity.h"

/* Gives 0 if the table has no such function. */
static uint32_t find_function(const struct function_table *table, const struct profile_label *label)
{
	hash_index_for_each(probe, &table->ids, label_hash(label))
		if (label_is_alike(table->by_id.items[probe.id].label, label))
			return probe.id;
	return 0;
}

/*
 * Adds a node's total to a sum, unless an ancestor's was added, and says whether it did. Nodes must
 * come in the order of the tree.
 */
static bool add_total_once(struct function_sum *sum, const struct profile_tree *tree, uint32_t node)
{
	if (node < sum->counted_until)
		return false;
	sum->counted_until = tree->nodes.items[node].end;
	sum->total += tree->nodes.items[node].total;
	return true;
}

/* Fills a list with every function at the index of its id, and with no weights yet. */
static int start_list(const struct function_table *table, struct function_list *list)
{
	vector_for_each(sum, &table->by_id)
		TRY(vector_append(&list->sums, (struct function_sum){.id = sum->id,
								     .label = sum->label,
								     .module = sum->module,
								     .inlined = sum->inlined}));
	return 0;
}

static int compare_sums(const void *first, const void *second)
{
	const struct function_sum *a = first, *b = second;
	if (a->self != b->self)
		return COMPARE(b->self, a->self);
	/* Among equals, callers come before their callees. */
	return a->total != b->total ? COMPARE(b->total, a->total) : COMPARE(a->id, b->id);
}

/* Drops id 0 and the functions that have no weight, and sorts the rest. */
static void finish_list(struct function_list *list)
{
	size_t kept = 0;
	vector_for_each(sum, &list->sums)
		if (sum->id && sum->total)
			list->sums.items[kept++] = *sum;
	list->sums.count = kept;
	vector_sort(&list->sums, compare_sums);
}

static int add_function(struct function_table *table, const struct profile_label *label,
			uint32_t *id)
{
	*id = find_function(table, label);
	if (!*id) {
		*id = (uint32_t)table->by_id.count;
		TRY(vector_append(&table->by_id,
				  (struct function_sum){.id = *id, .module = "", .inlined = true}));
		TRY(hash_index_add(&table->ids, label_hash(label), *id));
	}
	struct function_sum *sum = &table->by_id.items[*id];
	/* Imported text does not always give a frame's module. */
	if (!sum->label || (sum->label->kind == LABEL_UNKNOWN && label->kind != LABEL_UNKNOWN)) {
		sum->label = label;
		sum->module = profile_label_module(table->profile, label);
	}
	sum->inlined &= label->inlined;
	return 0;
}

static bool is_function(const struct function_table *table, uint32_t index,
			enum function_scope scope)
{
	const struct profile_label *label = profile_tree_label(table->tree, index);
	const struct function_node *node = &table->nodes.items[index];
	if (scope == FUNCTIONS_OWN_FRAMES)
		return !node->in_wait && label->kind != LABEL_THREAD &&
		       label->marker != LABEL_MARKER_TRUNCATED && label->marker != LABEL_MARKER_GAP;
	/* A waker's stack always ends with who the waker was, in imported lines too. */
	bool is_last = table->tree->nodes.items[index].end == index + 1;
	return !node->in_waker || !(is_last || label->kind == LABEL_MARKER);
}

/* Sets each node's `function`, `in_wait` and `in_waker`. */
static int number_functions(struct function_table *table, enum function_scope scope)
{
	const struct profile_tree *tree = table->tree;
	AUTO_FREE uint32_t *ids_by_label = calloc(tree->labels.count, sizeof(*ids_by_label));
	if (!ids_by_label)
		return -ENOMEM;
	for (uint32_t i = 1; i < tree->nodes.count; i++) {
		const struct profile_label *label = profile_tree_label(tree, i);
		struct function_node *node = &table->nodes.items[i];
		const struct function_node *parent =
			&table->nodes.items[tree->nodes.items[i].parent];
		node->in_waker = label->marker == LABEL_MARKER_SEPARATOR || parent->in_waker;
		table->has_wakers |= node->in_waker;
		node->in_wait = label->kind == LABEL_WAIT || parent->in_wait || node->in_waker;
		if (!is_function(table, i, scope))
			continue;
		uint32_t *id = &ids_by_label[tree->nodes.items[i].label];
		if (!*id)
			TRY(add_function(table, label, id));
		node->function = *id;
	}
	return 0;
}

/* Sets each function's `woke`. */
static int sum_wakers(struct function_table *table)
{
	AUTO_VECTOR struct function_list wakers = {0};
	TRY(start_list(table, &wakers));
	for (uint32_t i = 1; i < table->nodes.count; i++)
		if (table->nodes.items[i].in_waker)
			add_total_once(&wakers.sums.items[table->nodes.items[i].function],
				       table->tree, i);
	vector_for_each(waker, &wakers.sums)
		table->by_id.items[waker->id].woke = waker->total;
	return 0;
}

/* The function that waited, given the node at which the wait begins. */
static uint32_t waiting_function(const struct function_table *table, uint32_t wait)
{
	const struct tree_node *nodes = table->tree->nodes.items;
	uint32_t innermost = 0;
	for (uint32_t node = nodes[wait].parent; node; node = nodes[node].parent) {
		uint32_t function = table->nodes.items[node].function;
		if (function && profile_tree_label(table->tree, node)->kind != LABEL_KERNEL)
			return function;
		if (!innermost)
			innermost = function;
	}
	return innermost ? innermost : table->nodes.items[wait].function;
}

int function_table_build(struct function_table *table, const struct profile *profile,
			 const struct profile_tree *tree, enum function_scope scope)
{
	table->profile = profile;
	table->tree = tree;
	TRY(vector_resize(&table->nodes, tree->nodes.count));
	TRY(vector_resize(&table->by_id, 1));
	TRY(number_functions(table, scope));
	struct function_sum *sums = table->by_id.items;
	for (uint32_t i = 1; i < tree->nodes.count; i++) {
		struct function_node *node = &table->nodes.items[i];
		const struct function_node *parent =
			&table->nodes.items[tree->nodes.items[i].parent];
		if (parent->in_wait)
			node->self_owner = parent->self_owner;
		else
			node->self_owner =
				node->in_wait ? waiting_function(table, i) : node->function;
		sums[node->self_owner].self += profile_tree_self(tree, i);
		node->is_outermost = add_total_once(&sums[node->function], tree, i);
	}
	if (table->has_wakers)
		TRY(sum_wakers(table));
	vector_for_each(sum, &table->by_id)
		TRY(vector_append(&table->all.sums, *sum));
	finish_list(&table->all);
	return 0;
}

uint64_t function_table_self(const struct function_table *table, const struct profile_label *label)
{
	uint32_t id = find_function(table, label);
	return id ? table->by_id.items[id].self : 0;
}

int function_table_calls(const struct function_table *table, uint32_t id, bool want_callers,
			 struct function_list *list)
{
	TRY(start_list(table, list));
	for (uint32_t node = 1; node < table->tree->nodes.count; node++) {
		uint32_t child = table->nodes.items[node].function;
		uint32_t parent =
			table->nodes.items[table->tree->nodes.items[node].parent].function;
		/* In a waker's stack, the child is the caller. */
		bool want_parent = want_callers != table->nodes.items[node].in_waker;
		if ((want_parent ? child : parent) == id)
			add_total_once(&list->sums.items[want_parent ? parent : child], table->tree,
				       node);
	}
	finish_list(list);
	return 0;
}

int function_table_unnamed(const struct function_table *table, struct function_list *modules)
{
	TRY(start_list(table, modules));
	/* The heaviest unnamed function of each module holds the sums of all of them. */
	CLEANUP(id_map_deinit) struct id_map holders = {0};
	vector_for_each(sum, &table->all.sums) {
		if (!sum->label->unnamed)
			continue;
		const uint32_t *known = id_map_find(&holders, sum->label->module);
		uint32_t holder = known ? *known : sum->id;
		TRY(id_map_set(&holders, sum->label->module, holder));
		modules->sums.items[holder].self += sum->self;
	}
	for (uint32_t node = 1; node < table->tree->nodes.count; node++) {
		const struct profile_label *label = profile_tree_label(table->tree, node);
		const uint32_t *holder =
			label->unnamed ? id_map_find(&holders, label->module) : NULL;
		if (holder)
			add_total_once(&modules->sums.items[*holder], table->tree, node);
	}
	finish_list(modules);
	return 0;
}

void function_table_deinit(struct function_table *table)
{
	vector_deinit(&table->all.sums);
	vector_deinit(&table->by_id);
	vector_deinit(&table->nodes);
	hash_index_deinit(&table->ids);
}
