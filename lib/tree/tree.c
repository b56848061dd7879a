#include "tree/tree.h"

#include <inttypes.h>

#include "base/budget.h"
#include "base/buffer.h"
#include "base/id_map.h"
#include "lib/profile/load/limits.h"
#include "lib/tree/draft.h"

/* Where a stack ends in the draft, under the thread's node `root`. */
struct stack_place {
	uint32_t root;
	uint32_t node; /* 0 if it has not been placed */
};

/* Stacks with consecutive ids, each the parent of the next. */
struct stack_run {
	uint32_t first;
	uint32_t last;
};

struct builder {
	const struct profile *profile;
	struct profile_tree *tree;
	struct draft draft;
	uint64_t nodes_most;
	VECTOR(struct stack_place) places; /* by stack: under the latest thread to use it */
	VECTOR(float) weights; /* by stack: of the entries that pass through it. May be empty. */
	VECTOR(struct stack_run) walk;
	struct id_map own_labels; /* by name and kind */
	struct profile_path path;
	struct buffer text;
};

static void builder_deinit(struct builder *builder)
{
	draft_deinit(&builder->draft);
	vector_deinit(&builder->places);
	vector_deinit(&builder->weights);
	vector_deinit(&builder->walk);
	id_map_deinit(&builder->own_labels);
	profile_path_deinit(&builder->path);
	buffer_deinit(&builder->text);
}

/* A label that no frame has. Its name is interned with the frames' names, where it is one too. */
static int find_own_label(struct builder *builder, struct profile_label label, uint32_t *id)
{
	const struct string_pool *shared = &builder->profile->strings;
	struct profile_tree *tree = builder->tree;
	uint32_t string;
	label.name = string_pool_find(shared, label.name, strlen(label.name), &string)
			     ? string_pool_text(shared, string)
			     : string_pool_copy(&tree->strings, label.name);
	if (!label.name)
		return -ENOMEM;
	uint64_t key = (uint64_t)(uintptr_t)label.name << 4 | label.kind;
	const uint32_t *known = id_map_find(&builder->own_labels, key);
	*id = known ? *known : (uint32_t)tree->labels.count;
	if (known)
		return 0;
	label.function = label.name;
	label.file = "";
	TRY(vector_append(&tree->labels, label));
	return id_map_set(&builder->own_labels, key, *id);
}

static inline int descend(struct builder *builder, uint32_t *node, uint32_t label)
{
	if (builder->draft.nodes.count >= builder->nodes_most)
		return -E2BIG;
	return draft_descend(&builder->draft, node, label);
}

static int descend_own(struct builder *builder, uint32_t *node, struct profile_label label)
{
	uint32_t id;
	TRY(find_own_label(builder, label, &id));
	return descend(builder, node, id);
}

static int descend_marker(struct builder *builder, uint32_t *node, enum label_marker marker)
{
	return descend_own(builder, node, label_of_marker(marker));
}

/* Spelt as stackcollapse-perf.pl spells --pid and --tid. */
static int descend_thread(struct builder *builder, uint32_t *node, uint32_t index, const char *comm)
{
	enum profile_roots roots = builder->tree->query.roots;
	struct buffer *text = &builder->text;
	if (roots == ROOTS_PID || roots == ROOTS_TID) {
		const struct profile_thread *thread = &builder->profile->threads.items[index];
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
	return descend_own(builder, node,
			   (struct profile_label){.name = comm, .kind = LABEL_THREAD});
}

/* Functions of one name share a node, which shows the module and kind of the heaviest. */
static int descend_weighed(struct builder *builder, uint32_t *node, uint32_t label, float weight)
{
	TRY(descend(builder, node, label));
	struct draft_node *reached = &builder->draft.nodes.items[*node];
	if (weight > reached->label_weight) {
		reached->label = label;
		reached->label_weight = weight;
	}
	return 0;
}

static int weigh_stacks(struct builder *builder)
{
	const struct profile *profile = builder->profile;
	TRY(vector_resize(&builder->weights, profile->stacks.stacks.count + 1));
	float *weights = builder->weights.items;
	vector_for_each(weighed, &builder->tree->weights.entries)
		weights[profile->entries.items[weighed->entry].stack] += (float)weighed->amount;
	for (uint32_t id = (uint32_t)profile->stacks.stacks.count; id; id--)
		weights[stack_table_stack(&profile->stacks, id)->parent] += weights[id];
	return 0;
}

static float weight_of(const struct builder *builder, uint32_t stack)
{
	return builder->weights.count ? builder->weights.items[stack] : 0;
}

static int descend_frame(struct builder *builder, uint32_t *node, uint32_t stack)
{
	const struct profile *profile = builder->profile;
	uint32_t frame = stack_table_stack(&profile->stacks, stack)->frame;
	struct profile_frame_names names = profile->frame_names.items[frame];
	for (uint32_t i = 0; i < names.count; i++)
		TRY(descend_weighed(builder, node, profile->frame_labels.items[names.first + i],
				    weight_of(builder, stack)));
	return 0;
}

/* Below the newest node there is nothing to look up, and most of a tree is made this way. */
static int extend_newest(struct builder *builder, uint32_t root, uint32_t first, uint32_t last)
{
	const struct profile *profile = builder->profile;
	const struct table_stack *stack = stack_table_stack(&profile->stacks, first);
	const struct profile_frame_names *frame_names = profile->frame_names.items;
	const uint32_t *labels = profile->frame_labels.items;
	struct stack_place *place = &builder->places.items[first];
	__auto_type nodes = &builder->draft.nodes;
	for (uint32_t id = first; id <= last; id++, stack++, place++) {
		struct profile_frame_names names = frame_names[stack->frame];
		size_t count = nodes->count;
		if (count + names.count > builder->nodes_most)
			return -E2BIG;
		TRY(vector_reserve(nodes, count + names.count));
		for (uint32_t i = 0; i < names.count; i++, count++)
			nodes->items[count] =
				(struct draft_node){.label = labels[names.first + i],
						    .parent = (uint32_t)count - 1,
						    .label_weight = weight_of(builder, id)};
		nodes->count = count;
		place->root = root;
		place->node = (uint32_t)count - 1;
	}
	return 0;
}

static int descend_run(struct builder *builder, uint32_t root, uint32_t *node, struct stack_run run)
{
	struct stack_place *places = builder->places.items;
	for (; run.first <= run.last && *node + 1 != builder->draft.nodes.count; run.first++) {
		TRY(descend_frame(builder, node, run.first));
		places[run.first].root = root;
		places[run.first].node = *node;
	}
	if (run.first <= run.last)
		TRY(extend_newest(builder, root, run.first, run.last));
	*node = places[run.last].node;
	return 0;
}

static bool is_placed(const struct stack_place *place, uint32_t root)
{
	return place->node && place->root == root;
}

static int descend_stack(struct builder *builder, uint32_t *node, uint32_t stack)
{
	const struct stack_table *table = &builder->profile->stacks;
	const struct stack_place *places = builder->places.items;
	uint32_t root = *node;
	builder->walk.count = 0;
	while (stack && !is_placed(&places[stack], root)) {
		uint32_t last = stack;
		while (stack > 1 && stack_table_stack(table, stack)->parent == stack - 1 &&
		       !is_placed(&places[stack - 1], root))
			stack--;
		TRY(vector_append(&builder->walk, (struct stack_run){stack, last}));
		stack = stack_table_stack(table, stack)->parent;
	}
	if (stack)
		*node = places[stack].node;
	while (builder->walk.count)
		TRY(descend_run(builder, root, node, builder->walk.items[--builder->walk.count]));
	return 0;
}

static bool is_sample_with(const struct builder *builder, const struct profile_entry *entry,
			   uint32_t flag)
{
	return entry->kind == ENTRY_SAMPLES &&
	       (builder->profile->sources.items[entry->source].is.flags & flag);
}

static int descend_frames(struct builder *builder, uint32_t *node,
			  const struct profile_entry *entry)
{
	if (entry->stack)
		return descend_stack(builder, node, entry->stack);
	/* In text, a name with no frames after it is a whole stack. */
	if (is_sample_with(builder, entry, SOURCE_FROM_TEXT))
		return *node ? 0 : descend_thread(builder, node, entry->thread, entry->comm);
	if (entry->kind != ENTRY_KERNEL)
		return descend_marker(builder, node, LABEL_MARKER_NO_STACK);
	bool marked = builder->profile->naming->mark_kernel;
	const char *name = marked ? "[unsampled kernel]_[k]" : "[unsampled kernel]";
	return descend_own(builder, node,
			   (struct profile_label){.name = name, .kind = LABEL_KERNEL});
}

static int descend_waker(struct builder *builder, uint32_t *node, const struct profile_entry *entry)
{
	const struct sched_waker *waker = &entry->waker;
	/* Nobody wakes a thread that was preempted. */
	if (waker->kind == SCHED_WAKER_UNSEEN && entry->state == TASK_RUNNABLE)
		return 0;
	TRY(descend_marker(builder, node, LABEL_MARKER_SEPARATOR));
	TRY(profile_stack_path(builder->profile, waker->stack, &builder->path));
	for (size_t i = builder->path.labels.count; i--;)
		TRY(descend(builder, node, builder->path.labels.items[i]));
	if (waker->kind == SCHED_WAKER_INTERRUPT)
		return descend_marker(builder, node, LABEL_MARKER_INTERRUPT);
	if (waker->thread == SCHED_NO_THREAD)
		return descend_marker(builder, node, LABEL_MARKER_UNKNOWN_WAKER);
	if (!waker->stack)
		TRY(descend_marker(builder, node, LABEL_MARKER_NO_STACK));
	return descend_thread(builder, node, waker->thread, entry->waker_comm);
}

static int add_entry(struct builder *builder, const struct weighed_entry *weighed)
{
	const struct profile_query *query = &builder->tree->query;
	const struct profile_entry *entry = &builder->profile->entries.items[weighed->entry];
	uint32_t node = 0;
	if (query->roots != ROOTS_NONE && !is_sample_with(builder, entry, SOURCE_WHOLE_STACKS))
		TRY(descend_thread(builder, &node, entry->thread, entry->comm));
	TRY(descend_frames(builder, &node, entry));
	if (entry->state != TASK_RUNNING)
		TRY(descend_own(builder, &node, label_of_wait(entry->state)));
	if (query->weight == WEIGHT_WAKERS)
		TRY(descend_waker(builder, &node, entry));
	TRY(vector_append(&builder->tree->entry_nodes, node));
	return draft_add_weight(&builder->draft, node, weighed->amount, entry->count);
}

static int build(struct builder *builder)
{
	const struct profile *profile = builder->profile;
	struct profile_tree *tree = builder->tree;
	vector_for_each(label, &profile->labels)
		TRY(vector_append(&tree->labels, *label));
	uint32_t root;
	TRY(find_own_label(builder, (struct profile_label){.name = "all", .kind = LABEL_ROOT},
			   &root));
	TRY(draft_init(&builder->draft, tree, root));
	TRY(vector_reserve(&builder->draft.nodes,
			   MIN(profile->stacks.stacks.count + tree->weights.entries.count,
			       builder->nodes_most)));
	TRY(vector_resize(&builder->places, profile->stacks.stacks.count + 1));
	/* Paths show only names, so any label of that name will do. */
	if (!tree->query.join_runs)
		TRY(weigh_stacks(builder));
	vector_for_each(weighed, &tree->weights.entries)
		TRY(add_entry(builder, weighed));
	return draft_lay_out(&builder->draft);
}

int profile_tree_build(struct profile_tree *tree, const struct profile *profile,
		       const struct profile_query *query, struct error *error)
{
	CLEANUP(builder_deinit) struct builder builder = {.profile = profile, .tree = tree};
	tree->query = *query;
	TRY(profile_weigh(profile, query, &tree->weights, error));
	uint64_t stored = limits_stored(profile);
	builder.nodes_most = budget_items(stored);
	int result = build(&builder);
	if (result == -E2BIG)
		return budget_refuse(builder.nodes_most, "nodes of a call tree", stored, error);
	return result < 0 ? error_no_memory(error) : 0;
}

void profile_tree_deinit(struct profile_tree *tree)
{
	vector_deinit(&tree->nodes);
	vector_deinit(&tree->labels);
	vector_deinit(&tree->entry_nodes);
	vector_deinit(&tree->runs);
	profile_weights_deinit(&tree->weights);
	string_pool_deinit(&tree->strings);
}
