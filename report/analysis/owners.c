#include "report/analysis/owners.h"

#include <fnmatch.h>

#include "base/id_map.h"
#include "profile/python.h"
#include "report/analysis/code_roles.h"

/* What is known of the stack that ends at a node. Each field is a node, or 0 for none. */
struct ownership {
	uint32_t holder; /* the innermost function that was not inlined, if it is the program's */
	uint32_t owner;
	uint32_t helper;
	uint32_t last_user; /* the innermost function that is not the kernel's */
};

/* Every system call passes through these, and only the function after them says which it is. */
static bool enters_kernel(const struct profile_label *label)
{
	return label->kind == LABEL_KERNEL &&
	       !fnmatch(
		       "@(entry_SYSCALL*|do_syscall_64|x64_sys_call|el0*|do_el0_svc|invoke_syscall*)",
		       label->function, FNM_EXTMATCH);
}

/* To its author, a comprehension is a part of the function around it. */
static bool is_comprehension_in(const struct profile_label *label,
				const struct profile_label *owner)
{
	return label->python == owner->python && !strcmp(label->file, owner->file) &&
	       strchr(label->function, '>') &&
	       python_function_is(label, "<genexpr>|<listcomp>|<setcomp>|<dictcomp>", "*");
}

/*
 * A Python function gives way only to one that is as near to being the user's own. Its helper is
 * the first function with a telling name that it calls. The interpreter's start and end own their C
 * code in the same way. A gap may hide a better owner, so it always shows as the helper.
 */
static struct ownership step_in_python(const struct profile_tree *tree, struct ownership above,
				       uint32_t node)
{
	const struct profile_label *label = profile_tree_label(tree, node);
	const struct profile_label *owner = profile_tree_label(tree, above.owner);
	bool is_as_own = label_is_script(label) && label->python >= owner->python;
	if (label->starts_process || (is_as_own && !is_comprehension_in(label, owner)))
		return (struct ownership){.owner = node};
	const struct profile_label *helper = profile_tree_label(tree, above.helper);
	bool is_vague = helper->unnamed || helper->python == PYTHON_INTERPRETER ||
			helper->python == PYTHON_EVALUATOR;
	bool replaces = !above.helper || label->python == PYTHON_COLLECTOR ||
			label->marker == LABEL_MARKER_GAP ||
			(is_vague && label->kind != LABEL_KERNEL && !label->unnamed);
	return (struct ownership){.owner = above.owner,
				  .helper =
					  replaces && !enters_kernel(label) ? node : above.helper};
}

/*
 * The helper is the innermost of the program's own inlined functions or, under a script, the
 * innermost native one. Failing that, it is the first function that the owner really calls, or else
 * the innermost inlined one.
 */
static struct ownership step(const struct profile_tree *tree, const uint8_t *roles,
			     struct ownership above, uint32_t node)
{
	const struct tree_node *nodes = tree->nodes.items;
	const struct profile_label *label = profile_tree_label(tree, node);
	enum code_role role = roles[nodes[node].label];
	const struct profile_label *owner = profile_tree_label(tree, above.owner);
	if (label_is_script(owner) || python_label_is_phase(owner))
		return step_in_python(tree, above, node);
	if (label->kind == LABEL_MARKER)
		return (struct ownership){0};
	bool in_script = above.owner && roles[nodes[above.owner].label] == CODE_SCRIPT;
	if (role == CODE_NATIVE && in_script)
		return (struct ownership){.owner = above.owner, .helper = node};
	if (role != CODE_SYSTEM) {
		if (label->inlined && above.holder)
			return (struct ownership){
				.holder = above.holder, .owner = above.holder, .helper = node};
		return (struct ownership){.holder = node, .owner = node};
	}
	/* An engine's own scripts do not belong to the native code that entered them. */
	if (label->kind == LABEL_JIT && !in_script)
		return (struct ownership){.owner = node};
	bool replaces =
		!above.helper || (above.holder && roles[nodes[above.helper].label] == CODE_SYSTEM);
	bool is_helper = above.owner && replaces && !enters_kernel(label);
	return (struct ownership){.holder = label->inlined ? above.holder : 0,
				  .owner = above.owner,
				  .helper = is_helper ? node : above.helper};
}

static struct ownership descend(const struct profile_tree *tree, const uint8_t *roles,
				struct ownership above, uint32_t node)
{
	struct ownership stack = step(tree, roles, above, node);
	enum label_kind kind = profile_tree_label(tree, node)->kind;
	if (kind != LABEL_MARKER)
		stack.last_user = kind == LABEL_KERNEL ? above.last_user : node;
	return stack;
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
	AUTO_FREE uint8_t *roles = code_roles_of_tree(table->profile, tree);
	AUTO_VECTOR VECTOR(struct ownership) by_depth = {0};
	CLEANUP(id_map_deinit) struct id_map positions = {0};
	if (!roles)
		return -ENOMEM;
	for (uint32_t node = 1; node < tree->nodes.count; node++) {
		const struct tree_node *at = &tree->nodes.items[node];
		TRY(vector_resize(&by_depth, at->depth + 1));
		struct ownership stack = by_depth.items[at->depth - 1];
		/* What follows the start of a wait, such as its waker's stack, is not a call. */
		if (!table->nodes.items[node].in_wait)
			stack = descend(tree, roles, stack, node);
		by_depth.items[at->depth] = stack;
		uint32_t owner = stack.owner ?: stack.last_user ?: node;
		struct owner_sum part = {.function = table->nodes.items[owner].function,
					 .inlined = profile_tree_label(tree, owner)->inlined,
					 .weight = profile_tree_self(tree, node)};
		if (!part.weight || !part.function)
			continue;
		TRY(add_weight(list, &positions, part));
		part.helper = table->nodes.items[stack.helper].function;
		if (!part.helper)
			continue;
		part.inlined = profile_tree_label(tree, stack.helper)->inlined;
		TRY(add_weight(list, &positions, part));
	}
	vector_sort(&list->sums, compare_sums);
	return 0;
}
