/*
 * Makes the call tree of a profile. It weighs the entries, spells each one out as a path of labels,
 * and hands the paths to the trie builder.
 */
#include "base/budget.h"
#include "lib/tree/build.h"

/* What is known about one stack of the profile. */
struct stack_note {
	/*
	 * Where the stack ended in the trie when it was last added, and the thread's node that it
	 * was added under. Later stacks of that thread go on from there. `node` is 0 until then.
	 */
	uint32_t root;
	uint32_t node;
	float weight; /* of the entries that pass through it */
};

struct walker {
	const struct profile *profile;
	struct speller *speller;
	struct tree_builder *builder;
	VECTOR(struct stack_note) notes; /* by stack */
	VECTOR(uint32_t) new_stacks;	 /* scratch */
	size_t walked;			 /* how many of the speller's labels are in the trie */
};

static void walker_deinit(struct walker *walker)
{
	vector_deinit(&walker->notes);
	vector_deinit(&walker->new_stacks);
}

/* Where labels share a node, it gets the module and kind of the greatest `weight`. */
static inline int add_function(struct walker *walker, uint32_t *node, uint32_t label, float weight)
{
	return tree_builder_descend(walker->builder, node, label, weight);
}

static int weigh_stacks(struct walker *walker)
{
	const struct profile *profile = walker->profile;
	TRY(vector_resize(&walker->notes, profile->stack_count + 1));
	struct stack_note *notes = walker->notes.items;
	vector_for_each(weighed, &walker->builder->tree->weights.entries)
		notes[profile->entries.items[weighed->entry].stack].weight +=
			(float)weighed->amount;
	for (uint32_t id = (uint32_t)profile->stack_count; id; id--)
		notes[profile_stack(profile, id)->parent].weight += notes[id].weight;
	return 0;
}

/* Goes out to the nearest stack that is in the trie already, and adds the frames below that. */
static int add_stack(struct walker *walker, uint32_t *node, uint32_t stack)
{
	const struct profile *profile = walker->profile;
	struct stack_note *notes = walker->notes.items;
	uint32_t root = *node;
	for (; stack && !(notes[stack].node && notes[stack].root == root);
	     stack = profile_stack(profile, stack)->parent)
		TRY(vector_append(&walker->new_stacks, stack));
	if (stack)
		*node = notes[stack].node;
	while (walker->new_stacks.count) {
		stack = walker->new_stacks.items[--walker->new_stacks.count];
		uint32_t frame = profile_stack(profile, stack)->frame;
		struct profile_frame_names names = profile->frame_names.items[frame];
		for (uint32_t i = names.first; i < names.first + names.count; i++)
			TRY(add_function(walker, node, profile->frame_labels.items[i],
					 notes[stack].weight));
		notes[stack].root = root;
		notes[stack].node = *node;
	}
	return 0;
}

static int add_spelt(struct walker *walker, uint32_t *node, float weight)
{
	const id_list *labels = &walker->speller->labels;
	while (walker->walked < labels->count)
		TRY(add_function(walker, node, labels->items[walker->walked++], weight));
	return 0;
}

static int add_frames(struct walker *walker, uint32_t *node, const struct profile_entry *entry)
{
	/* A reshaped stack need not go on from its parent's node, so it is added as a whole. */
	if (entry->stack && !walker->profile->reshaper)
		return add_stack(walker, node, entry->stack);
	TRY(speller_add_frames(walker->speller, entry));
	return add_spelt(walker, node, entry->stack ? walker->notes.items[entry->stack].weight : 0);
}

static int add_entry(struct walker *walker, const struct weighed_entry *weighed)
{
	const struct profile_entry *entry = &walker->profile->entries.items[weighed->entry];
	uint32_t node = 0;
	walker->walked = 0;
	TRY(speller_start(walker->speller, entry));
	TRY(add_spelt(walker, &node, 0));
	TRY(add_frames(walker, &node, entry));
	TRY(speller_add_wait(walker->speller, entry));
	TRY(add_spelt(walker, &node, 0));
	return tree_builder_add_stack(walker->builder, node, weighed->amount);
}

static int add_whole_entries(void *context UNUSED, struct speller *speller,
			     struct tree_builder *builder)
{
	CLEANUP(walker_deinit)
	struct walker walker = {
		.profile = speller->profile, .speller = speller, .builder = builder};
	TRY(weigh_stacks(&walker));
	vector_for_each(weighed, &builder->tree->weights.entries)
		TRY(add_entry(&walker, weighed));
	return 0;
}

int tree_build_with(struct profile_tree *tree, const struct profile *profile,
		    const struct profile_query *query, struct speller *speller,
		    tree_entry_adder *add_entries, void *context, struct error *error)
{
	tree->query = *query;
	TRY(profile_weigh(profile, query, &tree->weights, error));
	bool has_fractions =
		(query->keep_fractions && tree->weights.unit == PROFILE_UNIT_SAMPLES) ||
		(query->keep_shares && tree->weights.by_period);
	tree->scale = has_fractions ? tree->weights.divisor : 1;

	CLEANUP(tree_builder_deinit) struct tree_builder builder = {0};
	uint64_t stored = recording_stored(profile->recording);
	uint32_t root;
	TRY(speller_init(speller, tree, profile, &root));
	TRY(tree_builder_init(&builder, tree, root, budget_items(stored)));
	int result = add_entries(context, speller, &builder);
	if (result == -E2BIG)
		return budget_refuse(budget_items(stored), "nodes of a call tree", stored, error);
	if (result < 0 || tree_builder_finish(&builder, tree->weights.divisor / tree->scale) < 0)
		return error_no_memory(error);
	return 0;
}

int profile_tree_build(struct profile_tree *tree, const struct profile *profile,
		       const struct profile_query *query, struct error *error)
{
	CLEANUP(speller_deinit) struct speller speller = {0};
	return tree_build_with(tree, profile, query, &speller, add_whole_entries, NULL, error);
}

void profile_tree_deinit(struct profile_tree *tree)
{
	vector_deinit(&tree->nodes);
	vector_deinit(&tree->labels);
	vector_deinit(&tree->entry_nodes);
	profile_weights_deinit(&tree->weights);
	string_pool_deinit(&tree->strings);
}
