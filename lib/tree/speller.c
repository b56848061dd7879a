#include "lib/tree/speller.h"

#include <inttypes.h>

/*
 * Finds or adds a label that no frame has, such as a thread's. If a function has the same name, the
 * label takes the profile's copy of it, so that the builder merges the two.
 */
static int intern_label(struct speller *speller, struct profile_label label, uint32_t *id)
{
	const struct string_pool *shared = &speller->profile->recording->strings;
	struct profile_tree *tree = speller->tree;
	uint32_t string;
	label.name = string_pool_find(shared, label.name, strlen(label.name), &string)
			     ? string_pool_text(shared, string)
			     : string_pool_copy(&tree->strings, label.name);
	if (!label.name)
		return -ENOMEM;
	uint64_t key = (uint64_t)(uintptr_t)label.name << 4 | label.kind;
	const uint32_t *known = id_map_find(&speller->added_labels, key);
	*id = known ? *known : (uint32_t)tree->labels.count;
	if (known)
		return 0;
	label.function = label.name;
	label.file = "";
	TRY(vector_append(&tree->labels, label));
	return id_map_set(&speller->added_labels, key, *id);
}

static int add_label(struct speller *speller, struct profile_label label)
{
	uint32_t id;
	TRY(intern_label(speller, label, &id));
	return vector_append(&speller->labels, id);
}

static int add_marker(struct speller *speller, enum label_marker marker)
{
	return add_label(speller, label_of_marker(marker));
}

/* With --pid and --tid, the name is spelt as stackcollapse-perf.pl spells it. */
static int add_thread(struct speller *speller, uint32_t index, const char *comm)
{
	enum profile_roots roots = speller->tree->query.roots;
	struct buffer *text = &speller->text;
	if (roots == ROOTS_PID || roots == ROOTS_TID) {
		const struct profile_thread *thread = &speller->profile->threads.items[index];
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
	return add_label(speller, (struct profile_label){.name = comm, .kind = LABEL_THREAD});
}

static bool is_sample_with(const struct speller *speller, const struct profile_entry *entry,
			   uint32_t flag)
{
	return entry->kind == ENTRY_SAMPLES &&
	       (speller->profile->sources.items[entry->source].is.flags & flag);
}

int speller_start(struct speller *speller, const struct profile_entry *entry)
{
	speller->labels.count = 0;
	if (speller->tree->query.roots == ROOTS_NONE ||
	    is_sample_with(speller, entry, SOURCE_WHOLE_STACKS))
		return 0;
	return add_thread(speller, entry->thread, entry->comm);
}

static int add_stack(struct speller *speller, uint32_t stack)
{
	id_list *labels = &speller->labels;
	const struct profile_path *path = &speller->path;
	TRY(profile_stack_path(speller->profile, stack, &speller->path));
	TRY(vector_reserve(labels, labels->count + path->labels.count));
	vector_for_each(label, &path->labels)
		labels->items[labels->count++] = *label;
	return 0;
}

int speller_add_frames(struct speller *speller, const struct profile_entry *entry)
{
	if (entry->stack)
		return add_stack(speller, entry->stack);
	/* In imported text, a thread's name with no frames after it is a whole stack. */
	if (is_sample_with(speller, entry, SOURCE_FROM_TEXT))
		return speller->labels.count ? 0 : add_thread(speller, entry->thread, entry->comm);
	if (entry->kind != ENTRY_KERNEL)
		return add_marker(speller, LABEL_MARKER_NO_STACK);
	bool marked = speller->profile->naming->mark_kernel;
	const char *name = marked ? "[unsampled kernel]_[k]" : "[unsampled kernel]";
	return add_label(speller, (struct profile_label){.name = name, .kind = LABEL_KERNEL});
}

/* A waker's stack is written backwards: its innermost frame comes first, and its thread last. */
static int add_waker(struct speller *speller, const struct profile_entry *entry)
{
	const struct sched_waker *waker = &entry->waker;
	/* Nobody wakes a thread that was preempted. */
	if (waker->kind == SCHED_WAKER_UNSEEN && entry->state == TASK_RUNNABLE)
		return 0;
	TRY(add_marker(speller, LABEL_MARKER_SEPARATOR));
	TRY(profile_stack_path(speller->profile, waker->stack, &speller->path));
	for (size_t i = speller->path.labels.count; i--;)
		TRY(vector_append(&speller->labels, speller->path.labels.items[i]));
	if (waker->kind == SCHED_WAKER_INTERRUPT)
		return add_marker(speller, LABEL_MARKER_INTERRUPT);
	if (waker->thread == SCHED_NO_THREAD)
		return add_marker(speller, LABEL_MARKER_UNKNOWN_WAKER);
	if (!waker->stack)
		TRY(add_marker(speller, LABEL_MARKER_NO_STACK));
	return add_thread(speller, waker->thread, entry->waker_comm);
}

int speller_add_wait(struct speller *speller, const struct profile_entry *entry)
{
	if (entry->state != TASK_RUNNING)
		TRY(add_label(speller, label_of_wait(entry->state)));
	return speller->tree->query.weight == WEIGHT_WAKERS ? add_waker(speller, entry) : 0;
}

int speller_spell(struct speller *speller, uint32_t index)
{
	const struct weighed_entry *weighed = &speller->tree->weights.entries.items[index];
	const struct profile_entry *entry = &speller->profile->entries.items[weighed->entry];
	TRY(speller_start(speller, entry));
	TRY(speller_add_frames(speller, entry));
	return speller_add_wait(speller, entry);
}

int speller_init(struct speller *speller, struct profile_tree *tree, const struct profile *profile,
		 uint32_t *root_label)
{
	speller->profile = profile;
	speller->tree = tree;
	vector_for_each(label, &profile->labels)
		TRY(vector_append(&tree->labels, *label));
	if (tree->query.by_name)
		vector_for_each(label, &tree->labels)
			label->identity = NULL;
	return intern_label(speller, label_of_root(), root_label);
}

void speller_deinit(struct speller *speller)
{
	vector_deinit(&speller->labels);
	profile_path_deinit(&speller->path);
	buffer_deinit(&speller->text);
	id_map_deinit(&speller->added_labels);
}
