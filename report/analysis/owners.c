#include "report/analysis/owners.h"

#include "base/id_map.h"
#include "profile/roles.h"

/* What is known of the stack that ends at a node. Each field is a node, or 0 for none. */
struct ownership {
	uint32_t holder; /* the innermost function that was not inlined, if it is the program's */
	uint32_t owner;
	uint32_t helper;
};

enum role {
	ROLE_NOT_LOOKED_UP,
	ROLE_OWN,
	ROLE_SYSTEM,
};

static enum role role_of(const struct profile *profile, const struct profile_label *label)
{
	return label->kind == LABEL_KERNEL || label_is_system_library(profile, label) ||
			       label_is_startup(label)
		       ? ROLE_SYSTEM
		       : ROLE_OWN;
}

/*
 * The helper is the innermost of the program's own inlined functions. Failing that, it is the first
 * function that the owner really calls, or else the innermost inlined one.
 */
static struct ownership step(const struct profile_tree *tree, const uint8_t *roles,
			     struct ownership above, uint32_t node)
{
	const struct profile_label *label = profile_tree_label(tree, node);
	if (label->kind == LABEL_MARKER)
		return (struct ownership){0};
	if (roles[tree->nodes.items[node].label] == ROLE_OWN) {
		if (label->inlined && above.holder)
			return (struct ownership){above.holder, above.holder, node};
		return (struct ownership){node, node, 0};
	}
	bool replaces = !above.helper ||
			(above.holder && roles[tree->nodes.items[above.helper].label] != ROLE_OWN);
	return (struct ownership){label->inlined ? above.holder : 0, above.owner,
				  above.owner && replaces ? node : above.helper};
}

static int add_weight(struct owner_list *list, struct id_map *positions, struct owner_sum part)
{
	uint64_t key = id_map_key(part.function, part.helper);
	const uint32_t *known = id_map_find(positions, key);
	if (known) {
		list->sums.items[*known].weight += part.weight;
		list->sums.items[*known].inlined &= part.inlined;
		return 0;
	}
	TRY(id_map_set(positions, key, (uint32_t)list->sums.count));
	return vector_append(&list->sums, part);
}

static int compare_sums(const void *first, const void *second)
{
	const struct owner_sum *a = first, *b = second;
	return a->weight != b->weight ? COMPARE(b->weight, a->weight)
				      : COMPARE(id_map_key(a->function, a->helper),
						id_map_key(b->function, b->helper));
}

int owner_list_build(struct owner_list *list, const struct function_table *table)
{
	const struct profile_tree *tree = table->tree;
	AUTO_FREE uint8_t *roles = calloc(tree->labels.count, sizeof(*roles));
	AUTO_VECTOR VECTOR(struct ownership) by_depth = {0};
	CLEANUP(id_map_deinit) struct id_map positions = {0};
	if (!roles)
		return -ENOMEM;
	for (uint32_t node = 1; node < tree->nodes.count; node++) {
		const struct tree_node *at = &tree->nodes.items[node];
		if (!roles[at->label])
			roles[at->label] = role_of(table->profile, profile_tree_label(tree, node));
		TRY(vector_resize(&by_depth, at->depth + 1));
		struct ownership stack = step(tree, roles, by_depth.items[at->depth - 1], node);
		by_depth.items[at->depth] = stack;
		uint32_t owner = stack.owner ? stack.owner : node;
		struct owner_sum part = {.function = table->nodes.items[owner].function,
					 .inlined = profile_tree_label(tree, owner)->inlined,
					 .weight = profile_tree_self(tree, node)};
		if (!part.weight)
			continue;
		TRY(add_weight(list, &positions, part));
		if (!stack.helper)
			continue;
		part.helper = table->nodes.items[stack.helper].function;
		part.inlined = profile_tree_label(tree, stack.helper)->inlined;
		TRY(add_weight(list, &positions, part));
	}
	vector_sort(&list->sums, compare_sums);
	return 0;
}
