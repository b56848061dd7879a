#include "report/analysis/functions.h"

#include "base/buffer.h"
#include "base/id_map.h"

/* Sums by function id while the tree is walked in its stored order. */
struct summing {
	const struct function_table *table;
	struct function_list *list;
	uint32_t *counted_until; /* the end of the last subtree that was added to each total */
};

static void summing_deinit(struct summing *summing)
{
	free(summing->counted_until);
}

static int summing_init(struct summing *summing, const struct function_table *table,
			struct function_list *list)
{
	*summing = (struct summing){table, list, calloc(table->by_id.count, sizeof(uint32_t))};
	if (!summing->counted_until)
		return -ENOMEM;
	vector_for_each(sum, &table->by_id)
		TRY(vector_append(&list->sums, *sum));
	return 0;
}

static void add_total_once(const struct summing *summing, uint32_t id, uint32_t node)
{
	if (node < summing->counted_until[id])
		return;
	summing->counted_until[id] = summing->table->subtree_ends[node];
	summing->list->sums.items[id].total += summing->table->tree->nodes.items[node].total;
}

static int compare_sums(const void *first, const void *second)
{
	const struct function_sum *a = first, *b = second;
	if (a->self != b->self)
		return COMPARE(b->self, a->self);
	/* Among equals, callers come before their callees. */
	return a->total != b->total ? COMPARE(b->total, a->total) : COMPARE(a->id, b->id);
}

/* Drops the root and what has no weight, and sorts the rest. */
static void finish_list(struct function_list *list)
{
	size_t kept = 0;
	vector_for_each(sum, &list->sums)
		if (sum->id && sum->total)
			list->sums.items[kept++] = *sum;
	list->sums.count = kept;
	vector_sort(&list->sums, compare_sums);
}

static int number_functions(struct function_table *table)
{
	const struct profile_tree *tree = table->tree;
	CLEANUP(string_pool_deinit) struct string_pool keys = {0};
	CLEANUP(buffer_deinit) struct buffer key = {0};
	AUTO_FREE uint32_t *label_ids = calloc(tree->labels.count, sizeof(*label_ids));
	if (!label_ids)
		return -ENOMEM;
	TRY(vector_append(&table->by_id, (struct function_sum){0}));
	for (uint32_t node = 1; node < tree->nodes.count; node++) {
		uint32_t *id = &label_ids[tree->nodes.items[node].label];
		if (!*id) {
			const struct profile_label *label = profile_tree_label(tree, node);
			const char *module = profile_module_name(table->profile, label->module);
			buffer_clear(&key);
			buffer_printf(&key, "%s\n%s", label->name, module);
			TRY(buffer_status(&key));
			TRY(string_pool_add(&keys, (const char *)key.bytes, key.size, id));
			if (*id == table->by_id.count)
				TRY(vector_append(&table->by_id,
						  (struct function_sum){.id = *id,
									.label = label,
									.module = module}));
		}
		table->node_ids[node] = *id;
	}
	return 0;
}

static void find_subtree_ends(const struct profile_tree *tree, uint32_t *ends)
{
	ends[0] = (uint32_t)tree->nodes.count;
	for (uint32_t i = 1; i < tree->nodes.count; i++) {
		const struct tree_node *node = &tree->nodes.items[i];
		ends[i] = node->next_sibling ? node->next_sibling : ends[node->parent];
	}
}

/* The node to charge with the wait whose state frame is `wait`. */
static uint32_t waiting_node(const struct profile_tree *tree, uint32_t wait)
{
	uint32_t innermost = tree->nodes.items[wait].parent;
	for (uint32_t node = innermost; node; node = tree->nodes.items[node].parent)
		if (profile_tree_label(tree, node)->kind != LABEL_KERNEL)
			return node;
	return innermost ? innermost : wait;
}

static int sum_functions(struct function_table *table)
{
	const struct profile_tree *tree = table->tree;
	CLEANUP(summing_deinit) struct summing summing = {0};
	TRY(summing_init(&summing, table, &table->all));
	uint32_t waiter = 0, wait_end = 0;
	for (uint32_t node = 1; node < tree->nodes.count; node++) {
		if (node >= wait_end && profile_tree_label(tree, node)->kind == LABEL_WAIT) {
			waiter = waiting_node(tree, node);
			wait_end = table->subtree_ends[node];
		}
		uint32_t charged = table->node_ids[node < wait_end ? waiter : node];
		table->all.sums.items[charged].self += tree->nodes.items[node].self;
		add_total_once(&summing, table->node_ids[node], node);
	}
	finish_list(&table->all);
	return 0;
}

int function_table_build(struct function_table *table, const struct profile *profile,
			 const struct profile_tree *tree)
{
	table->profile = profile;
	table->tree = tree;
	table->node_ids = calloc(tree->nodes.count, sizeof(uint32_t));
	table->subtree_ends = calloc(tree->nodes.count, sizeof(uint32_t));
	if (!table->node_ids || !table->subtree_ends)
		return -ENOMEM;
	find_subtree_ends(tree, table->subtree_ends);
	TRY(number_functions(table));
	return sum_functions(table);
}

static int sum_calls(const struct function_table *table, uint32_t id, bool want_callers,
		     struct function_list *list)
{
	CLEANUP(summing_deinit) struct summing summing = {0};
	TRY(summing_init(&summing, table, list));
	for (uint32_t node = 1; node < table->tree->nodes.count; node++) {
		uint32_t callee = table->node_ids[node];
		uint32_t caller = table->node_ids[table->tree->nodes.items[node].parent];
		if ((want_callers ? callee : caller) == id)
			add_total_once(&summing, want_callers ? caller : callee, node);
	}
	finish_list(list);
	return 0;
}

int function_table_callers(const struct function_table *table, uint32_t id,
			   struct function_list *callers)
{
	return sum_calls(table, id, true, callers);
}

int function_table_callees(const struct function_table *table, uint32_t id,
			   struct function_list *callees)
{
	return sum_calls(table, id, false, callees);
}

int function_table_unnamed(const struct function_table *table, struct function_list *modules)
{
	CLEANUP(summing_deinit) struct summing summing = {0};
	TRY(summing_init(&summing, table, modules));
	/* A module's first unnamed function holds the sums of all of them. */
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
			add_total_once(&summing, *holder, node);
	}
	finish_list(modules);
	return 0;
}

void function_list_deinit(struct function_list *list)
{
	vector_deinit(&list->sums);
}

void function_table_deinit(struct function_table *table)
{
	function_list_deinit(&table->all);
	vector_deinit(&table->by_id);
	free(table->node_ids);
	free(table->subtree_ends);
}
