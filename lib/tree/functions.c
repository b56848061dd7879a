#include "tree/functions.h"

#include "base/id_map.h"

/* Two labels stand for the same function if they have the same key. Nothing else decides that. */
static int function_key(const struct function_table *table, const struct profile_label *label,
			struct buffer *key)
{
	buffer_clear(key);
	buffer_printf(key, "%s\n%s", label->name,
		      recording_module_name(table->profile->recording, label->module));
	return buffer_status(key);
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
								     .module = sum->module}));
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
			struct buffer *key, uint32_t *id)
{
	TRY(function_key(table, label, key));
	TRY(string_pool_add(&table->keys, (const char *)key->bytes, key->size, id));
	if (*id < table->by_id.count)
		return 0;
	const char *module = recording_module_name(table->profile->recording, label->module);
	return vector_append(&table->by_id,
			     (struct function_sum){.id = *id, .label = label, .module = module});
}

/* Sets each node's `function` and `in_wait`. */
static int number_functions(struct function_table *table, enum function_scope scope)
{
	const struct profile_tree *tree = table->tree;
	CLEANUP(buffer_deinit) struct buffer key = {0};
	AUTO_FREE uint32_t *ids_by_label = calloc(tree->labels.count, sizeof(*ids_by_label));
	if (!ids_by_label)
		return -ENOMEM;
	for (uint32_t i = 1; i < tree->nodes.count; i++) {
		const struct profile_label *label = profile_tree_label(tree, i);
		struct function_node *node = &table->nodes.items[i];
		node->in_wait = label->kind == LABEL_WAIT ||
				table->nodes.items[tree->nodes.items[i].parent].in_wait;
		if (scope == FUNCTIONS_OWN_FRAMES &&
		    (node->in_wait || label->kind == LABEL_THREAD ||
		     label->marker == LABEL_MARKER_TRUNCATED || label->marker == LABEL_MARKER_GAP))
			continue;
		uint32_t *id = &ids_by_label[tree->nodes.items[i].label];
		if (!*id)
			TRY(add_function(table, label, &key, id));
		node->function = *id;
	}
	return 0;
}

/* The function that waited, given the node of the wait's state. */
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
	vector_for_each(sum, &table->by_id)
		TRY(vector_append(&table->all.sums, *sum));
	finish_list(&table->all);
	return 0;
}

int function_table_self(const struct function_table *table, const struct profile_label *label,
			uint64_t *self)
{
	CLEANUP(buffer_deinit) struct buffer key = {0};
	TRY(function_key(table, label, &key));
	uint32_t id;
	bool known = string_pool_find(&table->keys, (const char *)key.bytes, key.size, &id);
	*self = known ? table->by_id.items[id].self : 0;
	return 0;
}

int function_table_calls(const struct function_table *table, uint32_t id, bool want_callers,
			 struct function_list *list)
{
	TRY(start_list(table, list));
	for (uint32_t node = 1; node < table->tree->nodes.count; node++) {
		uint32_t callee = table->nodes.items[node].function;
		uint32_t caller =
			table->nodes.items[table->tree->nodes.items[node].parent].function;
		if ((want_callers ? callee : caller) == id)
			add_total_once(&list->sums.items[want_callers ? caller : callee],
				       table->tree, node);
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
	string_pool_deinit(&table->keys);
}
