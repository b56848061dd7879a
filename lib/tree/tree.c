/*
 * Makes the call tree of a profile. It weighs the entries, spells each one out as a path of labels,
 * and hands the paths to the trie builder.
 */
#include <inttypes.h>

#include "base/budget.h"
#include "base/id_map.h"
#include "tree/builder.h"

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
	struct profile_tree *tree;
	struct tree_builder *builder;
	VECTOR(struct stack_note) notes; /* by stack */
	VECTOR(uint32_t) new_stacks;	 /* scratch, as are `path` and `text` */
	struct profile_path path;
	struct buffer text;
	struct id_map added_labels; /* the tree's labels that no frame has, by name and kind */
};

static void walker_deinit(struct walker *walker)
{
	vector_deinit(&walker->notes);
	vector_deinit(&walker->new_stacks);
	profile_path_deinit(&walker->path);
	buffer_deinit(&walker->text);
	id_map_deinit(&walker->added_labels);
}

/*
 * Finds or adds a label that no frame has, such as a thread's. If a function has the same name, the
 * label takes the profile's copy of it, so that the builder merges the two.
 */
static int intern_label(struct walker *walker, struct profile_label label, uint32_t *id)
{
	const struct string_pool *shared = &walker->profile->recording->strings;
	struct profile_tree *tree = walker->tree;
	uint32_t string;
	label.name = string_pool_find(shared, label.name, strlen(label.name), &string)
			     ? string_pool_text(shared, string)
			     : string_pool_copy(&tree->strings, label.name);
	if (!label.name)
		return -ENOMEM;
	uint64_t key = (uint64_t)(uintptr_t)label.name << 4 | label.kind;
	const uint32_t *known = id_map_find(&walker->added_labels, key);
	*id = known ? *known : (uint32_t)tree->labels.count;
	if (known)
		return 0;
	label.function = label.name;
	label.file = "";
	TRY(vector_append(&tree->labels, label));
	return id_map_set(&walker->added_labels, key, *id);
}

static int add_label(struct walker *walker, uint32_t *node, struct profile_label label)
{
	uint32_t id;
	TRY(intern_label(walker, label, &id));
	return tree_builder_descend(walker->builder, node, id, 0);
}

static int add_marker(struct walker *walker, uint32_t *node, enum label_marker marker)
{
	return add_label(walker, node, label_of_marker(marker));
}

/* With --pid and --tid, the name is spelt as stackcollapse-perf.pl spells it. */
static int add_thread(struct walker *walker, uint32_t *node, uint32_t index, const char *comm)
{
	enum profile_roots roots = walker->tree->query.roots;
	struct buffer *text = &walker->text;
	if (roots == ROOTS_PID || roots == ROOTS_TID) {
		const struct profile_thread *thread = &walker->profile->threads.items[index];
		buffer_clear(text);
		if (thread->pid || !thread->tid)
			buffer_printf(text, "%s-%" PRIu32, comm, thread->pid);
		else
			buffer_printf(text, "%s-?", comm);
		if (roots == ROOTS_TID)
			buffer_printf(text, "/%" PRIu32, thread->tid);
		comm = buffer_text(text);
		TRY(buffer_status(text));
	}
	return add_label(walker, node, (struct profile_label){.name = comm, .kind = LABEL_THREAD});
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
	vector_for_each(weighed, &walker->tree->weights.entries)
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

/* A reshaped stack need not go on from its parent's node, so it is added as a whole. */
static int add_reshaped_stack(struct walker *walker, uint32_t *node, uint32_t stack)
{
	TRY(profile_stack_path(walker->profile, stack, &walker->path));
	vector_for_each(label, &walker->path.labels)
		TRY(add_function(walker, node, *label, walker->notes.items[stack].weight));
	return 0;
}

static bool is_sample_with(const struct walker *walker, const struct profile_entry *entry,
			   uint32_t flag)
{
	return entry->kind == ENTRY_SAMPLES &&
	       (walker->profile->sources.items[entry->source].is.flags & flag);
}

static int add_frames(struct walker *walker, uint32_t *node, const struct profile_entry *entry)
{
	if (entry->stack && walker->profile->reshaper)
		return add_reshaped_stack(walker, node, entry->stack);
	if (entry->stack)
		return add_stack(walker, node, entry->stack);
	/* In imported text, a thread's name with no frames after it is a whole stack. */
	if (is_sample_with(walker, entry, SOURCE_FROM_TEXT))
		return *node ? 0 : add_thread(walker, node, entry->thread, entry->comm);
	if (entry->kind != ENTRY_KERNEL)
		return add_marker(walker, node, LABEL_MARKER_NO_STACK);
	bool marked = walker->profile->naming->mark_kernel;
	const char *name = marked ? "[unsampled kernel]_[k]" : "[unsampled kernel]";
	return add_label(walker, node, (struct profile_label){.name = name, .kind = LABEL_KERNEL});
}

/* A waker's stack is written backwards: its innermost frame comes first, and its thread last. */
static int add_waker(struct walker *walker, uint32_t *node, const struct profile_entry *entry)
{
	const struct sched_waker *waker = &entry->waker;
	/* Nobody wakes a thread that was preempted. */
	if (waker->kind == SCHED_WAKER_UNSEEN && entry->state == TASK_RUNNABLE)
		return 0;
	TRY(add_marker(walker, node, LABEL_MARKER_SEPARATOR));
	TRY(profile_stack_path(walker->profile, waker->stack, &walker->path));
	for (size_t i = walker->path.labels.count; i--;)
		TRY(add_function(walker, node, walker->path.labels.items[i], 0));
	if (waker->kind == SCHED_WAKER_INTERRUPT)
		return add_marker(walker, node, LABEL_MARKER_INTERRUPT);
	if (waker->thread == SCHED_NO_THREAD)
		return add_marker(walker, node, LABEL_MARKER_UNKNOWN_WAKER);
	if (!waker->stack)
		TRY(add_marker(walker, node, LABEL_MARKER_NO_STACK));
	return add_thread(walker, node, waker->thread, entry->waker_comm);
}

static int add_entry(struct walker *walker, const struct weighed_entry *weighed)
{
	const struct profile_query *query = &walker->tree->query;
	const struct profile_entry *entry = &walker->profile->entries.items[weighed->entry];
	uint32_t node = 0;
	if (query->roots != ROOTS_NONE && !is_sample_with(walker, entry, SOURCE_WHOLE_STACKS))
		TRY(add_thread(walker, &node, entry->thread, entry->comm));
	TRY(add_frames(walker, &node, entry));
	if (entry->state != TASK_RUNNING)
		TRY(add_label(walker, &node, label_of_wait(entry->state)));
	if (query->weight == WEIGHT_WAKERS)
		TRY(add_waker(walker, &node, entry));
	return tree_builder_add_stack(walker->builder, node, weighed->amount);
}

static int add_entries(struct tree_builder *builder, struct profile_tree *tree,
		       const struct profile *profile, uint64_t nodes_max)
{
	CLEANUP(walker_deinit)
	struct walker walker = {.profile = profile, .tree = tree, .builder = builder};
	vector_for_each(label, &profile->labels)
		TRY(vector_append(&tree->labels, *label));
	if (tree->query.by_name)
		vector_for_each(label, &tree->labels)
			label->identity = NULL;
	uint32_t root;
	TRY(intern_label(&walker, label_of_root(), &root));
	TRY(tree_builder_init(builder, tree, root, nodes_max));
	TRY(weigh_stacks(&walker));
	vector_for_each(weighed, &tree->weights.entries)
		TRY(add_entry(&walker, weighed));
	return 0;
}

int profile_tree_build(struct profile_tree *tree, const struct profile *profile,
		       const struct profile_query *query, struct error *error)
{
	tree->query = *query;
	TRY(profile_weigh(profile, query, &tree->weights, error));
	bool has_fractions =
		(query->keep_fractions && tree->weights.unit == PROFILE_UNIT_SAMPLES) ||
		(query->keep_shares && tree->weights.by_period);
	tree->scale = has_fractions ? tree->weights.divisor : 1;

	CLEANUP(tree_builder_deinit) struct tree_builder builder = {0};
	uint64_t stored = recording_stored(profile->recording);
	int result = add_entries(&builder, tree, profile, budget_items(stored));
	if (result == -E2BIG)
		return budget_refuse(budget_items(stored), "nodes of a call tree", stored, error);
	if (result < 0 || tree_builder_finish(&builder, tree->weights.divisor / tree->scale) < 0)
		return error_no_memory(error);
	return 0;
}

void profile_tree_deinit(struct profile_tree *tree)
{
	vector_deinit(&tree->nodes);
	vector_deinit(&tree->labels);
	vector_deinit(&tree->entry_nodes);
	profile_weights_deinit(&tree->weights);
	string_pool_deinit(&tree->strings);
}
